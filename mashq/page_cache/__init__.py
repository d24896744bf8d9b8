"""Answers repeated requests from memory, and bounds the work that the others can cause."""
