"""The options that mean the same on every verb."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

_READING = Group.create_ordered("Reading and selecting")
_INSTRUCTIONS = Group.create_ordered("Reading instruction traces")
_SERVING = Group.create_ordered("Serving")

# Shells complete file names for a Path, but the text must arrive as typed: it may be `-` or a URL.
if TYPE_CHECKING:
    FileName = str
else:
    FileName = Annotated[Path, Parameter(converter=lambda _, tokens: tokens[0].value)]

Traces = Annotated[
    FileName,
    Parameter(
        name="TRACE",
        allow_leading_hyphen=True,
        help="A file, a folder or a store, or - for standard input. Several make one timeline.",
    ),
]
OutputFormat = Annotated[
    Literal["table", "json", "csv"], Parameter(name="--format", help="How to print the result.")
]
# Verbs call it `top` or `limit`; users need not remember which.
ROW_COUNT = Parameter(name=["--limit", "--top"])
Output = Annotated[FileName | None, Parameter(name=["--output", "-o"])]
Overwrite = Annotated[
    bool, Parameter(name=["--overwrite", "--force"], help="Replace the output if it exists.")
]
Token = Annotated[
    str | None,
    Parameter(
        allow_leading_hyphen=True,
        help="The token that the program printed; by default TRACEGLASS_TOKEN.",
    ),
]
REPEATABLE = Parameter(show_default=False, json_list=False)
Runs = Annotated[list[FileName] | None, REPEATABLE, Parameter(consume_multiple=True)]


@Parameter(name="*", group=_READING)
@dataclass(frozen=True, kw_only=True)
class Reading:
    start: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """Keep what lasts past this time: 2s from the start, -2s from the end, @N as in `ts`,
    cycle:N, or enter:NAME or leave:NAME of a span (NAME#3 is its third call)."""

    end: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """Keep what begins before this time."""

    track: Annotated[list[str], REPEATABLE] = field(default_factory=list)
    """Keep tracks of this pid, tid or name (* is any text), with their children. Repeatable."""

    offset: Annotated[list[str], REPEATABLE] = field(default_factory=list)
    """Move one source in time, as in gpu.json=-3ms. Repeatable."""

    input_format: str | None = None
    """Read the traces as this format instead of detecting it."""

    encoding: str | None = None
    """That of the text in a .prof file, such as cp1251 or gbk; by default UTF-8."""

    elf: Annotated[FileName | None, Parameter(group=_INSTRUCTIONS)] = None
    """The program that ran, for its functions and source lines."""

    time_unit: Annotated[str | None, Parameter(group=_INSTRUCTIONS)] = None
    """The unit of times where the log gives none; by default ps."""

    clock_period: Annotated[str | None, Parameter(group=_INSTRUCTIONS)] = None
    """The length of a cycle, such as 2.5ns or 400MHz."""

    rows: Annotated[Literal["core", "function", "inlined"], Parameter(group=_INSTRUCTIONS)] = "core"
    """Draw instructions on a row for each core, enclosing function or innermost function."""

    label: Annotated[Literal["mnemonic", "pc"], Parameter(group=_INSTRUCTIONS)] = "mnemonic"
    """What the label of an instruction starts with."""

    inline_frames: Annotated[bool, Parameter(group=_INSTRUCTIONS)] = False
    """Show inlined functions in call stacks."""

    threads: int | None = None
    """How many threads to use; by default, one for each core."""


@Parameter(name="*", group=_SERVING)
@dataclass(frozen=True, kw_only=True)
class Serving:
    port: int | None = None
    """The port to listen on; by default the first free one from 7420. 0 takes any."""

    host: str = "127.0.0.1"
    """The address to listen on. Whoever reaches it and has the token can read the trace."""

    no_browser: bool = False
    """Only print the address."""

    sources: Annotated[list[FileName], REPEATABLE] = field(default_factory=list)
    """A folder of the program's source files, for the viewer to show. Repeatable."""


DEFAULT_READING = Reading()
DEFAULT_SERVING = Serving()
