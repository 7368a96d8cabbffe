"""One module for each family of commands. Each has a `register(app)`."""
