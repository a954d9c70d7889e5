"""The Python half of the recorder, and the launcher. The hot paths are in native/python."""
