import json
import signal
import struct
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorder.toolchain import Recording, environment
from support import problems, run

import traceglass as tg
from live.hosts import DATA, DONE, ENDED, GREETING, START, STOP, message, until


def address_of(held):
    return f"127.0.0.1:{held.getsockname()[1]}"


def pretend(held, script):
    """Answers one connection with fixed bytes, and then with the end of the stream."""

    def answer():
        with held.accept()[0] as link:
            link.sendall(script)
            link.shutdown(1)
            while more := link.recv(4096):
                heard.extend(more)

    heard = bytearray()
    held.listen()
    threading.Thread(target=answer, daemon=True).start()
    return heard


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_with_everything_kept(host, capture, path, number):
    capturing = capture(host, path)
    host.tell("work 200000")
    host.tell("open forever")
    capturing.process.send_signal(number)
    assert "traceglass view" in capturing.finish()
    recording = Recording(path)
    assert recording.counts == {"work": 200_000, "read": 200_000, "forever": 1}
    assert recording.column("SELECT name FROM spans WHERE dur IS NULL") == ["forever"]
    assert "capture_incomplete" not in recording.diagnostics
    assert not host.tell("is_recording")


def test_duration_home_and_the_token_variable(host, tmp_path):
    host.tell("play")
    variables = environment(token=host.token, HOME=tmp_path)
    run("capture", host.port, "-o", "~/new/a.tgr", "--duration", "500ms", env=variables)
    assert Recording(tmp_path / "new/a.tgr").counts["tick"] > 0


def test_the_last_records_before_an_exit_arrive(host, capture, path):
    capturing = capture(host, path)
    print("work 1000", file=host.process.stdin)
    host.finish()
    assert "the program exited" in capturing.finish()
    assert Recording(path).counts["work"] == 1000


def test_it_ends_when_the_program_closes_its_recording(host, capture, path, tmp_path):
    host.tell(f"start {tmp_path / 'own.tgr'}")
    host.tell("work 3")
    capturing = capture(host, path)
    host.tell("stop")
    assert "closed its recording" in capturing.finish()
    assert Recording(path).counts["work"] == 3


def test_it_can_be_followed_and_survives_a_killed_program(host, capture, path):
    capturing = capture(host, path)
    with tg.open(path, follow=True) as trace:
        host.tell("work 50")
        until(lambda: trace.refresh() and len(trace.query("FROM spans")) == 100)
        host.process.kill()
        assert "warning: the connection dropped" in capturing.finish()
        assert not trace.refresh()
        assert problems(trace) == {"capture_incomplete": 1}
    assert Recording(path).counts["work"] == 50


def test_a_cut_anywhere_keeps_a_sound_prefix(host, connect, own_socket, path):
    host.tell("work 1")
    client = connect(host)
    client.ask(START)
    host.tell("work 3000")
    client.ask(STOP)

    @settings(max_examples=4)
    @given(st.integers(2000, len(client.data) - 1))
    def check(cut):
        whole = GREETING + message(DONE) * 2 + message(DATA, 0, client.data)
        pretend(own_socket, whole[: len(whole) - len(client.data) + cut])
        run("capture", address_of(own_socket), "--token", "t", "-o", path, "--overwrite")
        recording = Recording(path)
        assert set(problems(recording.trace)) - {"unfinished_spans"} == {"capture_incomplete"}
        # A round takes three words, and headers take the rest.
        assert recording.counts["work"] >= (cut - 1900) // 25

    check()


def test_sites_are_switched_and_listed(host, path):
    host.tell("play")
    listed = run("capture", *host.login, "--list-sites", "--sites=-io,wait/", "--format", "json")
    statuses = {site["name"]: site["status"] for site in json.loads(listed.stdout)}
    assert (statuses["work"], statuses["read"]) == ("on", "off")
    assert statuses["wait"] == "on, skips nested"
    table = run("capture", *host.login, "--list-sites", "-o", path, "--duration", "0.5s").stdout
    assert "host.c:" in table
    assert set(Recording(path).counts) == {"tick", "work", "wait"}


def test_a_refusal_says_how_to_turn_listening_on(own_socket, path):
    error = run("capture", address_of(own_socket), "-o", path, status=2).stderr
    assert f"TRACEGLASS_LISTEN={own_socket.getsockname()[1]}" in error
    assert not path.exists()


def test_a_wrong_or_missing_token_says_so(host, path):
    wrong = run("capture", host.address, "--token", "guess", "-o", path, status=2)
    assert "the token is wrong" in wrong.stderr
    assert "wants a token" in run("capture", host.address, "-o", path, status=2).stderr
    assert not path.exists()


def test_a_file_is_replaced_only_on_request(host, path):
    path.write_text("precious")
    assert "--overwrite" in run("capture", *host.login, "-o", path, status=2).stderr
    assert path.read_text() == "precious"


def test_an_unwritable_path_leaves_the_program_as_it_was(host, tmp_path):
    assert "Is a directory" in run("capture", *host.login, "-o", tmp_path, status=2).stderr
    until(lambda: not host.tell("is_recording"))


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (b"SSH-2.0-\x1b[2J", "no traceglass listener"),
        (b"", "no greeting"),
        (b"\x89TGL\2\0\3\0", "versions 2 to 3"),
    ],
)
def test_other_servers_never_get_the_token(own_socket, path, script, complaint):
    heard = pretend(own_socket, script[:8])
    error = run("capture", address_of(own_socket), "--token", "t", "-o", path, status=2).stderr
    assert (complaint in error, heard) == (True, b"")


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (b"", "dropped before the program answered"),
        (struct.pack("<III", DONE, 2**31, 0), "against the protocol"),
        (message(DONE) * 2 + message(DATA, 0, b"x" * 99), "not a recording"),
        (message(DONE, 1, b"\x1b[2J") * 2 + message(ENDED, 4), "nothing was captured"),
    ],
)
def test_a_broken_listener_gives_a_clear_error(own_socket, path, script, complaint):
    pretend(own_socket, GREETING + script)
    error = run("capture", address_of(own_socket), "--token", "t", "-o", path, status=2).stderr
    assert complaint in error
    assert "\x1b" not in error
    assert not path.exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["127.0.0.1:70000", "-o", "x"], "not an address"),
        (["OWN"], "-o run.tgr"),
        (["OWN", "-o", "x", "--duration", "0s"], "above zero"),
        (["OWN", "--sites", "a,,b"], "empty pattern"),
    ],
)
def test_bad_usage(own_socket, arguments, complaint):
    arguments = [address_of(own_socket) if each == "OWN" else each for each in arguments]
    assert complaint in run("capture", *arguments, status=2).stderr
