"""Running programs: capturing from their listeners, and showing what they are doing now."""
