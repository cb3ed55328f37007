"""One short file for each way of posing the SVM. They import cvxpy only when it is needed: it is slow to load."""
