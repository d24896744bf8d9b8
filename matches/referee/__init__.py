"""The referee plays a run for a strategy, meters each step of it, and has its answers judged."""
