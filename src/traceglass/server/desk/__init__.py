"""What the page opens by itself: dropped files, and captures of a running program."""
