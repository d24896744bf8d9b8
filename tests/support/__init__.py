"""Helpers that tests and benchmarks share. No test imports another test."""
