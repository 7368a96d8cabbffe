"""Memory for coding agents that a person has vouched for."""

__version__ = "0.1.0"
