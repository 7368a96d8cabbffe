"""Readers that turn each client's session file into turns."""
