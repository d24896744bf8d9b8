"""Who plays which rounds, when, and at what likely cost."""
