"""Algorithms laid open for a class: the steps of SMO, a race between solvers, and the perceptron."""
