"""Task sets: importing tasks into one, looking after it, and the prompts that agents get."""
