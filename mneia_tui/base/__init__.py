"""What knows nothing of items: the clock, the home, files, git, locks and settings."""
