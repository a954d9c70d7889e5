"""Moving a run's text traces into its recording; native/itt/opencv_text.c names the folders."""

import os
import re
import struct
import time
from pathlib import Path

from traceglass import _native
from traceglass.formats._builder import Builder
from traceglass.formats._input import Input
from traceglass.formats.opencv.reading import read_files

PREFIX = "trace"
_PROCESS_FOLDER = re.compile(r"(\d+)\.(\d+)\.(\d+)\.(.*)", re.DOTALL)


def add_to_recording(folder: Path, recording: Path, started: int) -> None:
    """Makes the recording if there is none. `started` is when the run began, in CLOCK_MONOTONIC."""
    # A program that cannot preload, such as a static one, has written straight into the folder.
    runs = [(folder, 0, started, 0, "OpenCV")]
    for each in sorted(folder.iterdir()):
        if parts := _PROCESS_FOLDER.fullmatch(each.name):
            name = parts[4].encode(errors="replace").decode()
            runs.append((each, int(parts[1]), int(parts[2]), int(parts[3]), name))
    for files, pid, origin, since, name in runs:
        if not any(files.glob(f"{PREFIX}-*.txt")):
            continue
        with recording.open("a+b", buffering=0) as file:
            if file.tell() == 0:
                file.write(_header(started))
            builder = Builder(folder, threads=1)
            process = _native.OpenCvProcess(builder._native, name)
            process.ignore_before(since)
            process.append_to(file.fileno(), pid, origin)
            main = files / f"{PREFIX}.txt"
            read_files(Input(main, main.name, folder), builder, process, is_fork=since > 0)


def _header(started: int) -> bytes:
    """docs/recording-format.md"""
    wall = time.time_ns() - (time.monotonic_ns() - started)
    return struct.pack("<8sII8s8xqq16x", b"\x89TGR\r\n\x1a\n", 1, 64, os.urandom(8), started, wall)
