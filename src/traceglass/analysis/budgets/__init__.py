"""Budgets, and whether a trace keeps them; docs/check.md gives the file's schema."""
