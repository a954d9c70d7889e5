"""Traces in Jupyter: how one shows itself, and the cell magic."""
