"""Extraction by a model: the person's installed client, or an HTTP endpoint."""
