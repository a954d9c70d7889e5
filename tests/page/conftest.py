from live.conftest import build_live, cleanup, host, launch, listening, own_socket  # noqa: F401
from viewer.fixtures import serve, view  # noqa: F401
