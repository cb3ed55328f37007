"""One script for each result. Its `run(quick)` yields (name, data frame or figure), for experiments.reproduce."""
