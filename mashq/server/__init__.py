"""The web server, and the middleware that every request meets first."""
