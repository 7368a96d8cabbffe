"""The team server. Everything in here needs the `server` extra."""
