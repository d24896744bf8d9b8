"""A submitted agent's life: its connection checks, practice, approval and retirement."""
