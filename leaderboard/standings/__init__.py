"""A board's table: loaded from its runs, kept in memory, and rated at any setting."""
