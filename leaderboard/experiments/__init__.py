"""The results of experiments, derived from their stored runs."""
