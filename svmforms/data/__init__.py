"""Files in and out, public data sets and saved models."""
