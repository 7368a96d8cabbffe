"""Ways to find what a session settled."""
