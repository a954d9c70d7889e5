"""A stand-in for an application that has called easy_profiler's startListen, with its habits: one
client at a time, one message for each read, and no switching while it records."""

import socket
import struct
import threading
from contextlib import suppress

from easy_profiler.prof import BLOCK, MAGIC, VALUE, descriptor, game


def message(kind, body=b""):
    return struct.pack("<IB", 20160909, kind) + body


def payload(kind, content):
    return message(kind, struct.pack("<I", len(content)) + content) + message(kind + 1)


class Application:
    def __init__(self):
        self.is_recording = False
        self.capture = bytes(game())
        self.frame_times = (20_000, 16_000)  # the longest and the mean, in microseconds
        self.statuses = {"Frame": 1, "Update": 1, "Draw": 1, "health": 1}
        self.misses = []  # kinds of message that it overlooks once
        self.leaves_after = None  # a kind of message, and how many bytes of the answer it sends
        self.heard = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as link, suppress(ConnectionError):
                    self._talk(link)

    def _talk(self, link):
        link.sendall(message(6, bytes([self.is_recording, 1, 0])))
        while request := link.recv(255):
            kind = request[4]
            if kind in self.misses:
                self.misses.remove(kind)
                continue
            answer = self._answer(kind, request[5:])
            self.heard.append(kind)
            if self.leaves_after and self.leaves_after[0] == kind:
                link.sendall(answer[: self.leaves_after[1]])
                link.shutdown(socket.SHUT_WR)
                while link.recv(255):
                    pass
                return
            link.sendall(answer)

    def _answer(self, kind, body):
        if kind in (1, 3):
            self.is_recording = kind == 1
            return message(2) if kind == 1 else payload(4, self.capture)
        if kind == 7:
            listed = b"".join(
                descriptor(index, name, VALUE if name == "health" else BLOCK, status)
                for index, (name, status) in enumerate(self.statuses.items())
            )
            head = MAGIC + struct.pack("<IIQ", 0x02010000, len(self.statuses), len(listed))
            return payload(8, head + listed)
        if kind == 10 and not self.is_recording:
            index, status = struct.unpack_from("<IB", body)
            self.statuses[list(self.statuses)[index]] = status
        if kind == 14 and self.frame_times:
            return message(15, struct.pack("<II", *self.frame_times))
        return b""
