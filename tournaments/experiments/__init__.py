"""Experiments: one match repeated over seeded trials, under settings that vary."""
