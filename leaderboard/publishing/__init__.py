"""Writes a board as a static site, with the templates and the ranking code of the live one."""
