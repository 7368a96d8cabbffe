"""Rules that find what was said in so many words, with no model and no network."""
