"""The HTTP server, and the viewer that it serves."""
