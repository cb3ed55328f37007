"""Kernels, and the Gram matrices through which everything else sees the data."""
