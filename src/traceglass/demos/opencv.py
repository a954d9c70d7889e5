"""Generates the text trace of a made-up C++ program that tracks objects in a video.

`traceglass parallel` shows its flaw: the loop in `match_features` gives one worker most of the
work, and the others wait. Every 25th frame is also slow, because it detects the objects anew.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

_FRAMES = 120
_THREADS = 4
_HEADER = "#description: OpenCV trace file\n#version: 1.0\n"
_LIBRARY, _APPLICATION, _IPP = 0x1, 0x3, 0x10000


class _Tracer:
    """Writes what OpenCV would. Lengths are given in microseconds."""

    def __init__(self) -> None:
        self.locations: dict[tuple[str, str, int], int] = {}
        self.lines: list[list[str]] = [[] for _ in range(_THREADS)]
        self._regions = [0] * _THREADS
        self._now = 0
        self._random = random.Random(5)

    def work(self, length: float) -> None:
        self._now += round(length * 1000 * self._random.lognormvariate(0, 0.06))

    @contextmanager
    def region(
        self, name: str, file: str, flags: int = _LIBRARY, thread: int = 0, parent: str = ""
    ) -> Iterator[int]:
        location = self.locations.setdefault((name, file, flags), len(self.locations) + 1)
        self._regions[thread] += 1
        number, start = self._regions[thread], self._now
        self.lines[thread].append(f"b,{thread},{start},{location},{number}{parent}\n")
        self.work(2)
        yield number
        duration = self._now - start
        accelerated = f",tIPP={duration}" if flags == _IPP else ""
        self.lines[thread].append(
            f"e,{thread},{self._now},{location},{number},{duration}{accelerated}\n"
        )
        self.work(1)

    def loop(self, chunks: Sequence[float], ipp_call: str = "") -> None:
        with self.region("parallel_for", "parallel.cpp") as loop:
            start, ends = self._now, []
            for thread, length in enumerate(chunks):
                self._now = start + 15_000 * thread
                parent = f",parentThread=0,parent={loop}" if thread else ""
                with self.region("parallel_for_body", "parallel.cpp", _LIBRARY, thread, parent):
                    if ipp_call:
                        with self.region(f"IPP:{ipp_call}", "resize.cpp", _IPP, thread):
                            self.work(length)
                    else:
                        self.work(length)
                ends.append(self._now)
            self._now = max(ends)


def _track(tracer: _Tracer, frame: int) -> None:
    with tracer.region("bool cv::VideoCapture::read(OutputArray)", "cap.cpp"):
        tracer.work(2500)
    with tracer.region("void cv::resize(InputArray, OutputArray, Size)", "resize.cpp"):
        tracer.loop([700] * _THREADS, "ipp_resize(src, dst)")
    with tracer.region("void cv::cvtColor(InputArray, OutputArray, int, int)", "color.cpp"):
        tracer.loop([250] * _THREADS)
    with tracer.region("void build_pyramid(const cv::Mat&)", "tracker.cpp", _APPLICATION):
        for _ in range(4):
            with tracer.region("void cv::pyrDown(InputArray, OutputArray)", "pyramids.cpp"):
                tracer.work(300)
    if frame % 25 == 24:
        with tracer.region("void cv::goodFeaturesToTrack(InputArray, int)", "featureselect.cpp"):
            tracer.work(28_000)
    with tracer.region("void match_features(Tracks&)", "tracker.cpp", _APPLICATION):
        tracer.loop([900, 1100, 11_000, 800])


def make(folder: Path) -> Path:
    tracer = _Tracer()
    with tracer.region("int main()", "tracker.cpp", _APPLICATION):
        for frame in range(_FRAMES):
            with tracer.region("void track_frame(cv::VideoCapture&)", "tracker.cpp", _APPLICATION):
                _track(tracer, frame)
    listing = [
        f'l,{number},"{file}",{40 * number},"{name}",0x{flags:X}\n'
        for (name, file, flags), number in tracer.locations.items()
    ]
    for thread, lines in enumerate(tracer.lines):
        name = f"tracker-{thread:03}.txt"
        (folder / name).write_text(_HEADER + "".join(lines))
        listing.append(f"#thread file: {name}\n")
    (folder / "tracker.txt").write_text(_HEADER + "".join(listing))
    return folder / "tracker.txt"
