"""Watching a program that cannot stream: it is asked for frame times, and for short captures."""

import time
from contextlib import closing
from dataclasses import replace

from traceglass.live.activity import Activity, Frames, measure
from traceglass.live.address import Address
from traceglass.live.capturing import capture_to
from traceglass.live.connecting import connect
from traceglass.live.program import Program
from traceglass.live.watching import ProgramWatch, Watch
from traceglass.model.diagnostics import Diagnostic
from traceglass.model.errors import InputError
from traceglass.store.session import OpenOptions, Session
from traceglass.store.staging import temporary_folder

_SAMPLE_NANOSECONDS = 500_000_000
_NO_FRAMES = "the program reports none. It needs EASY_MAIN_THREAD, and a block around each frame"
_LEFT_ALONE = Diagnostic(
    "frames_only",
    "info",
    1,
    "The program was recording already, and a sample would take those records from it",
    0,
)


class SampledWatch(Watch):
    def __init__(self, program: Program, threads: int | None) -> None:
        self.name = program.name
        self._program = program
        self._threads = threads
        self._may_sample = not program.is_recording
        self._latest: Activity | None = None
        self._asked_at = time.monotonic_ns()
        program.frame_times()  # each answer covers the time since the one before

    def close(self) -> None:
        self._program.close()

    def look(self, window: int, top: int) -> Activity:
        try:
            self._latest = self._look(window, top)
        except InputError:
            if not self._latest:
                raise
            self.ended = "the program can no longer be reached"
        return self._latest

    def _look(self, window: int, top: int) -> Activity:
        if self._may_sample:
            activity = self._sample(min(window, _SAMPLE_NANOSECONDS), top)
        else:
            times = self._asked_at, time.monotonic_ns()
            activity = Activity(*times, [], None, None, [], [_LEFT_ALONE])
        self._asked_at = time.monotonic_ns()
        if not (told := self._program.frame_times()):
            return replace(activity, why_no_frames=None if activity.frames else _NO_FRAMES)
        seen = activity.frames
        frames = Frames(
            "as the program reports them",
            seen.count if seen else None,
            seen.per_second if seen else 1e9 / told.mean,
            told.mean,
            told.max,
            seen.last if seen else None,
        )
        return replace(activity, frames=frames, why_no_frames=None)

    def _sample(self, length: int, top: int) -> Activity:
        with temporary_folder() as folder:
            stop_at = time.monotonic_ns() + length
            path = folder / f"sample{self._program.suffix}"
            for _ in capture_to(self._program, path, lambda: time.monotonic_ns() > stop_at):
                pass
            options = OpenOptions(threads=self._threads, workspace=folder)
            with closing(Session([path], options)) as session:
                timeline = session.timeline
                start = min(timeline.start, timeline.end - length) if timeline.end else 0
                activity = measure(timeline, start, timeline.end or length, top)
        kept = [each for each in activity.diagnostics if each.code != "no_records"]
        return replace(activity, threads=[], diagnostics=kept)  # it saves no open blocks


def watch_program(
    address: Address, token: str | None, threads: int | None
) -> ProgramWatch | SampledWatch:
    program = connect(address, token)
    if program.streams:
        program.close()
        return ProgramWatch(address, token, threads)
    try:
        return SampledWatch(program, threads)
    except BaseException:
        program.close()
        raise
