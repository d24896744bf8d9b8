"""The functions of `import mashq`, which the commands call too."""
