"""What got slower or faster between two sets of runs; docs/compare.md gives the method."""
