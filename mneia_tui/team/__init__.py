"""Sharing one memory with a team: the sync client here, and the server in `server`."""
