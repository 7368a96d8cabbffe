"""Items, their journal, the trust rules and the store."""
