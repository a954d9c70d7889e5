import socket
from contextlib import ExitStack, closing
from functools import cache

import pytest
from recorder.toolchain import STRICT, compile_to

from live.hosts import ANY_PORT, DONE, HELLO, PROGRAMS, Capture, Client, Host


@pytest.fixture(scope="session")
def build_live(tmp_path_factory):
    @cache
    def build(name="host.c", *flags, compiler="cc"):
        output = tmp_path_factory.mktemp("live") / name.partition(".")[0]
        return compile_to(output, "-O1", *STRICT, *flags, PROGRAMS / name, compiler=compiler)

    return build


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def path(tmp_path):
    return tmp_path / "capture.tgr"


@pytest.fixture
def launch(build_live, cleanup):
    """Starts programs/host.c, or another command."""

    def launch(*command, **settings):
        host = Host(*(command or [build_live()]), **settings)
        cleanup.callback(host.kill)
        return host

    return launch


@pytest.fixture
def listening(launch):
    return lambda *command, **settings: launch(
        *command, listen=ANY_PORT, **settings
    ).await_listener()


@pytest.fixture
def host(listening):
    return listening()


@pytest.fixture
def capture(cleanup):
    def capture(*arguments):
        started = Capture(*arguments)
        cleanup.callback(started.kill)
        return started

    return capture


@pytest.fixture
def connect(cleanup):
    def connect(host, *, admitted=True):
        client = cleanup.enter_context(closing(Client(host.port)))
        if admitted:
            assert client.ask(HELLO, 1, host.token.encode())[0] == DONE
        return client

    return connect


@pytest.fixture
def own_socket():
    """Holds a free port. Connections are refused until the test listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        held.settimeout(60)
        yield held
