"""Solvers propose answers. They see a formulation only as a cvxpy problem or a standard form."""
