"""Finding out what stops mneia from working, and the way back from a damaged store."""
