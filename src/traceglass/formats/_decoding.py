"""Feeding a native decoder."""

import os
import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

from traceglass import _native
from traceglass.formats._builder import Builder
from traceglass.formats._compression import Allowance
from traceglass.formats._input import Input
from traceglass.model.progress import SIGNAL_CHECK_SECONDS

_BLOCK_BYTES = 4 << 20


def make_decoder(
    name: str, builder: Builder, source: Input | None = None, /, **options: str
) -> _native.Decoder:
    """What the decoder unpacks is counted against `source`."""
    allowance = source._allowance if source else Allowance()
    return _native.make_decoder(name, builder._native, options, allowance.unpack_block)


def decode(name: str, source: Input, builder: Builder, **options: str) -> None:
    feed(make_decoder(name, builder, source, **options), source.pieces(), builder)


def decode_text(name: str, source: Input, builder: Builder, **options: str) -> None:
    feed(make_decoder(name, builder, source, **options), source._text(), builder)


def decode_lines(name: str, source: Input, builder: Builder, **options: str) -> None:
    feed(make_decoder(name, builder, source, **options), source._lines(), builder)


def feed(decoder: _native.Decoder, pieces: Iterator[bytes], builder: Builder) -> None:
    # Decoders give each thread half a megabyte at a time.
    size = max(_BLOCK_BYTES, builder._threads << 20)
    with closing(_read_ahead(_in_blocks(pieces, size))) as blocks:
        for block in blocks:
            decoder.feed(block)
    decoder.finish()


def decode_seeking(name: str, source: Input, builder: Builder) -> None:
    with source.plain_path().open("rb", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        source._credit_size()
        decoder = make_decoder(name, builder, source, fd=str(file.fileno()))
        while (share := decoder.advance()) < 1:
            source._progress(f"Reading {source.name}", int(share * size), size)
        decoder.finish()


def _in_blocks(pieces: Iterator[bytes], size: int) -> Iterator[bytes]:
    waiting, total = [], 0
    for piece in pieces:
        waiting.append(piece)
        if (total := total + len(piece)) >= size:
            yield b"".join(waiting)
            waiting, total = [], 0
    if total:
        yield b"".join(waiting)


def _read_ahead(blocks: Iterator[bytes]) -> Generator[bytes, None, None]:
    """Reads and unpacks on a thread of its own while the caller decodes."""
    ready: queue.Queue[bytes | Exception | None] = queue.Queue(maxsize=2)
    is_abandoned = threading.Event()

    def produce() -> None:
        try:
            for block in blocks:
                ready.put(block)
                if is_abandoned.is_set():
                    return
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=produce, name="traceglass-read", daemon=True).start()
    try:
        while True:
            try:
                block = ready.get(timeout=SIGNAL_CHECK_SECONDS)
            except queue.Empty:
                continue
            if block is None:
                return
            if isinstance(block, Exception):
                raise block
            yield block
    finally:
        is_abandoned.set()
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
