"""Questions about a timeline, as functions that know nothing of the screen."""
