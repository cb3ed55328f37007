"""Choosing a formulation, a kernel and their parameters by cross-validation."""
