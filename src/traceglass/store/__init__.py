"""Stores: importing into them, keeping them, and reading them as SQL and as tiles."""
