"""Sharing one memory: the merge policy, shared files, the sync client and the server."""
