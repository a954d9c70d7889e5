from viewer.fixtures import serve, view  # noqa: F401
