"""The Lagrangian and KKT conditions of any formulation, read from its cvxpy problem."""
