"""Splits an answer into statements and a passage into facts, and finds the evidence for each."""
