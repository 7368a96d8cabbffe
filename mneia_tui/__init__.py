"""Memory for coding agents that a person has vouched for."""

__version__ = "0.3.0"
