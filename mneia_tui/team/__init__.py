"""Sharing one memory: the merge policy, the sync client, and the server in `server`."""
