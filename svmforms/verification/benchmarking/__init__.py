"""Time any solvers on any problems, and let the certificate judge what they return."""
