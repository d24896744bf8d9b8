"""What can be learned from a board beyond its table."""
