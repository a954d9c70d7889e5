"""The text files that OpenCV writes with OPENCV_TRACE=1; see docs/opencv.md.

The decoder is in native/core/formats/opencv.
"""

from traceglass.formats._builder import Builder
from traceglass.formats._format import Format
from traceglass.formats._input import Input
from traceglass.formats.opencv.files import companions, is_trace_file
from traceglass.formats.opencv.reading import make_process, read_files


def _read(source: Input, builder: Builder) -> None:
    read_files(source, builder, make_process(builder, source.name))


FORMAT = Format(
    name="opencv",
    description="OpenCV trace (OPENCV_TRACE=1): the main file or its folder",
    detect=lambda source: float(is_trace_file(source)),
    read=_read,
    companions=companions,
    span_figures=True,
    closes_spans=True,
)
