"""Tournament files and results files."""
