"""Training a team: unrated play through the normal engine, and what is learnt from it."""
