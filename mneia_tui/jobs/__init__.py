"""Work that nobody waits for: reading sessions, syncing and the other chores."""
