"""Real listening programs, and a client written from docs/live.md alone."""

import re
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from recorder.toolchain import environment
from support import TRACEGLASS

PROGRAMS = Path(__file__).with_name("programs")
ANY_PORT = "127.0.0.1:0"
HELLO, START, STOP, SITES, SWITCH_ID, SWITCH_PATTERN = range(1, 7)
DONE, REFUSED, DATA, CLOCK, ENDED, SITE = range(128, 134)
GREETING = b"\x89TGL\1\0\1\0"


def until(condition):
    """Gives the first true result. The limit only keeps a failure from hanging."""
    for _ in range(1500):
        if result := condition():
            return result
        time.sleep(0.02)
    pytest.fail("it never came true")


def message(kind, number=0, body=b""):
    return struct.pack("<III", kind, len(body), number) + body


class Process:
    def __init__(self, *command, **settings):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(
            list(map(str, command)), env=environment(**settings), text=True, bufsize=1, **pipes
        )

    def finish(self, status=0):
        """Ends its input, and gives the rest of its stderr."""
        self.process.stdin.close()
        errors = self.process.stderr.read()
        assert self.process.wait(60) == status, errors
        return errors

    def kill(self):
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            pipe.close()


class Host(Process):
    def await_listener(self):
        line = self.process.stderr.readline()
        found = re.fullmatch(r"traceglass: listening on 127.0.0.1:(\d+) with --token (.+)\n", line)
        assert found, line
        self.port, self.token = int(found[1]), found[2]
        self.address = f"127.0.0.1:{self.port}"
        self.login = self.address, "--token", self.token
        return self

    def tell(self, command):
        print(command, file=self.process.stdin)
        return int(self.process.stdout.readline())


class Capture(Process):
    """`traceglass capture`, once it has begun."""

    def __init__(self, host, path, *options):
        super().__init__(TRACEGLASS, "capture", *host.login, "-o", path, *options)
        while not (line := self.process.stderr.readline()).startswith("Capturing"):
            assert line


class Client:
    def __init__(self, port):
        self.link = socket.create_connection(("127.0.0.1", port), 60)
        self._file = self.link.makefile("rb")
        self.data = b""
        assert self._file.read(8) == GREETING

    def hear(self):
        """The next message that is neither data nor the clock; None once it has hung up."""
        while len(head := self._file.read(12)) == 12:
            kind, size, number = struct.unpack("<III", head)
            body = self._file.read(size)
            if kind == DATA:
                self.data += body
            elif kind != CLOCK:
                return kind, number, body
        return None

    def ask(self, kind, number=0, body=b""):
        self.link.sendall(message(kind, number, body))
        return self.hear()[:2]

    def close(self):
        self._file.close()
        self.link.close()
