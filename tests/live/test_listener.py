"""The listener, through its protocol, and what it must never do to its host."""

import errno
import platform
import random
import socket
import struct
from contextlib import suppress

import pytest
from recorder.toolchain import Recording, compile_to, need, run
from support import write

from live.hosts import (
    ANY_PORT,
    DONE,
    ENDED,
    HELLO,
    REFUSED,
    SITE,
    SITES,
    START,
    STOP,
    SWITCH_ID,
    SWITCH_PATTERN,
    message,
    until,
)


def captured(client, host, path, count):
    client.data = b""
    assert client.ask(START)[0] == DONE
    host.tell(f"work {count}")
    assert client.ask(STOP) == (ENDED, 0)
    return Recording(write(path, client.data)).counts


def test_each_capture_holds_its_own_time_only(host, connect, path):
    client = connect(host)
    for count in (3, 100_000):
        host.tell("work 7")
        assert captured(client, host, path, count) == {"work": count, "read": count}
        assert not host.tell("is_recording")


def test_tokens_are_random_unless_given(listening):
    first, second = listening().token, listening().token
    assert first != second
    assert len(first) == 32
    assert listening(token="open sesame").token == "open sesame"


def test_only_the_right_token_and_version_are_admitted(host, connect):
    token = host.token.encode()
    for wrong in (b"", token[:-1], token + b"x", token + b"\0", token[:-1] + b"!"):
        stranger = connect(host, admitted=False)
        assert stranger.ask(HELLO, 1, wrong) == (REFUSED, 1)
        assert stranger.hear() is None
    assert connect(host, admitted=False).ask(HELLO, 2, token) == (REFUSED, 2)
    assert connect(host, admitted=False).ask(START) == (REFUSED, 4)
    assert not host.tell("is_recording")


@pytest.mark.parametrize("form", ["{}", ":{}", "localhost:{}", "127.0.0.1:{}"])
def test_it_binds_loopback(launch, own_socket, form):
    port = own_socket.getsockname()[1]
    own_socket.close()
    assert launch(listen=form.format(port)).await_listener().port == port


def test_a_busy_port_is_one_line(launch, own_socket):
    own_socket.listen()
    host = launch(listen=own_socket.getsockname()[1])
    assert host.tell("port") == 0
    (line,) = host.finish().splitlines()
    assert "Address already in use; the program runs on" in line


@pytest.mark.parametrize("text", ["127.0.0.1:65536", "127.0.0.1:", "yes", "[", "x" * 5000, ":1x"])
def test_a_bad_address_is_one_line(launch, text):
    assert launch(listen=text).finish().count("\n") == 1


def test_zero_means_off(launch):
    host = launch(listen=0)
    assert (host.tell("port"), host.finish()) == (0, "")


def test_the_program_starts_and_stops_it(launch, connect, path):
    host = launch()
    assert host.tell(f"listen {ANY_PORT}") == 0
    assert host.await_listener().port == host.tell("port")
    assert host.tell(f"listen {ANY_PORT}") == errno.EALREADY
    client = connect(host)
    client.ask(START)
    host.tell("unlisten")
    assert client.hear()[:2] == (ENDED, 2)
    assert host.tell("port") == 0
    assert host.tell(f"listen {host.address}") == 0
    assert captured(connect(host.await_listener()), host, path, 2)["work"] == 2


def test_sites_are_listed_and_switched(host, connect, path):
    client = connect(host)
    captured(client, host, path, 1)
    client.link.sendall(message(SITES))
    work, read, end = (client.hear() for _ in range(3))
    assert (work[0], read[0], end[:2]) == (SITE, SITE, (DONE, 2))
    assert struct.unpack_from("<4I", read[2])[1:] == (0, 2, 1)
    assert read[2][16:].startswith(b"read\0io\0")
    assert client.ask(SWITCH_ID, 0, struct.pack("<I", read[1])) == (DONE, 1)
    assert client.ask(SWITCH_ID, 0, struct.pack("<I", 99)) == (DONE, 0)
    assert captured(client, host, path, 2) == {"work": 2}
    assert client.ask(SWITCH_PATTERN, 1, b"i?") == (DONE, 1)
    assert client.ask(77) == (REFUSED, 4)
    assert captured(client, host, path, 2) == {"work": 2, "read": 2}


def test_clients_share_the_recording_up_to_a_limit(host, connect):
    first, second, *_ = (connect(host) for _ in range(8))
    assert connect(host, admitted=False).ask(HELLO, 1, host.token.encode()) == (REFUSED, 3)
    assert (first.ask(START), second.ask(START)) == ((DONE, 0), (DONE, 1))
    first.ask(STOP)
    assert host.tell("is_recording")
    second.close()
    until(lambda: not host.tell("is_recording"))


def test_a_paused_recording_runs_for_the_capture_only(listening, connect, path, tmp_path):
    host = listening(record=tmp_path / "own.tgr", paused=1)
    assert captured(connect(host), host, path, 5)["work"] == 5
    host.tell("work 9")
    host.finish()
    assert Recording(tmp_path / "own.tgr").counts["work"] == 5


def test_the_past_can_be_left_out(listening, connect, path, tmp_path):
    host = listening(record=tmp_path / "own.tgr")
    host.tell("open long ago")
    host.tell("work 500000")
    client = connect(host)
    client.ask(START, 1)
    client.ask(STOP)
    recent = Recording(write(path, client.data)).counts
    assert (recent["stuck"], recent["work"] < 100_000) == (1, True)
    assert captured(client, host, path, 1)["work"] == 500_001


def test_a_client_that_never_reads_loses_records_and_blocks_nobody(listening, connect, path):
    host = listening(ring="1MB")
    deaf = connect(host)
    deaf.ask(START)
    for _ in range(40):
        host.tell("work 100000")
    assert connect(host).ask(SITES)[0] == SITE
    deaf.ask(STOP)
    assert Recording(write(path, deaf.data)).value("SELECT count(*) FROM losses") > 0


def test_a_client_that_never_reads_does_not_keep_the_program_from_exiting(host, connect):
    connect(host).ask(START)
    host.tell("work 2000000")
    assert host.finish() == ""


def abuse(host, connect):
    rng = random.Random(3)
    for _ in range(40):  # more than it has places for
        connect(host, admitted=False).link.sendall(
            message(HELLO, 1, b"x" * 99)[: rng.randrange(50)]
        )
    for _ in range(30):
        client = connect(host, admitted=False)
        noise = [
            message(rng.randrange(8), rng.getrandbits(32), rng.randbytes(rng.choice([0, 3, 1023])))
            for _ in range(5)
        ]
        hello = message(HELLO, 1, host.token.encode()) * (rng.random() < 0.7)
        with suppress(ConnectionError):
            client.link.sendall(hello + b"".join(noise) + rng.randbytes(rng.randrange(40)))
            client.link.recv(rng.randrange(1, 99))
        client.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
        host.tell("work 100")

    def admitted():
        client = connect(host, admitted=False)
        return client.ask(HELLO, 1, host.token.encode())[0] == DONE and client

    return until(admitted)


@pytest.mark.parametrize("variant", ["plain", "c++", "thread", "address,undefined", "aarch64"])
def test_it_outlives_noise_silence_and_resets(build_live, listening, connect, path, variant):
    if variant == "aarch64" and platform.machine() != "aarch64":
        program = build_live("host.c", compiler="aarch64-linux-gnu-gcc")
        command = [need("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", program]
    elif variant == "c++":
        command = [build_live("host.c", "-xc++", compiler="clang++")]
    elif variant in ("plain", "aarch64"):
        command = [build_live()]
    else:
        command = [build_live("host.c", f"-fsanitize={variant}", "-g")]
    host = listening(*command)
    host.tell("play")
    client = abuse(host, connect)
    client.ask(SWITCH_PATTERN, 1, b"*")
    assert captured(client, host, path, 1000)["read"] >= 1000
    client.ask(START)
    host.tell("unlisten")
    host.tell(f"listen {ANY_PORT}")
    connect(host.await_listener()).ask(START)
    assert host.finish() == ""


def test_its_threads_take_no_signals(host, connect):
    connect(host).ask(START)
    assert host.tell("signal") == 1


def test_a_forked_child_holds_no_socket_and_may_listen_itself(host, connect, path):
    client = connect(host)
    client.ask(START)
    host.tell("fork")
    assert client.hear() is None
    host.process.wait()
    assert host.tell("port") == 0
    assert host.tell(f"listen {host.address}") == 0
    assert captured(connect(host.await_listener()), host, path, 4)["work"] == 4


def test_a_child_that_inherits_the_variable_keeps_quiet(build_live, launch, own_socket):
    port = own_socket.getsockname()[1]
    own_socket.close()
    host = launch(listen=port).await_listener()
    assert host.tell(f"system {build_live()} < /dev/null") == 0
    assert host.finish() == ""


def test_the_plugin_that_started_it_can_be_unloaded(build_live, launch, connect, path):
    host = launch()
    port = host.tell(f"plugin {build_live('plugin.c', '-shared', '-fPIC')}")
    assert host.await_listener().port == port == host.tell("port")
    assert captured(connect(host), host, path, 6)["work"] == 6
    host.tell("unlisten")
    assert host.finish() == ""


def test_a_daemon_may_close_and_reuse_its_descriptors(host, connect, tmp_path):
    client = connect(host)
    client.ask(START)
    host.tell(f"close_all {tmp_path / 'own'}")
    until(lambda: host.tell("port") == 0 and not host.tell("is_recording"))
    assert host.tell("count_open") == 61
    assert (tmp_path / "own").read_bytes() == b""


def test_it_does_not_keep_a_finished_program_alive(host, connect):
    connect(host).ask(START)
    print("leave_main", file=host.process.stdin)
    assert host.finish() == ""


@pytest.mark.parametrize("flag", ["-DTRACEGLASS_DISABLE", "-DTRACEGLASS_IMPLEMENTATION"])
def test_its_functions_exist_in_every_kind_of_build(tmp_path, flag):
    source = "#include <traceglass.h>\nint main(void) { return tg_listening_port(); }\n"
    run(compile_to(tmp_path / "main", "-Wall", flag, write(tmp_path / "main.c", source)))
