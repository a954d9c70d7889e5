"""A GstShark folder: `datastream`, the `metadata` that declares its events, and `graphic/`."""

import re
from pathlib import Path

from traceglass.formats._builder import Builder
from traceglass.formats._decoding import make_decoder
from traceglass.formats._input import Input
from traceglass.formats.gstreamer.dot import add_graph
from traceglass.model.errors import InputError

_UUID = "d18e6374-35a1-cd42-8e70-a9cffa712793"  # the same in every trace
_STREAM_START = bytes.fromhex("c11ffcc1" + _UUID.replace("-", ""))
_MAX_TEXT_BYTES = 16 << 20
_FIELD = r"(?:(string)|(integer|floating_point)\s*\{([^{}]{0,400})\})\s*([^\s;{}]{1,400})\s*;"


def _start_of(path: Path, size: int) -> bytes | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(size)
    except OSError:
        return None


def _text_of(path: Path, source: Input) -> str | None:
    """The start of another file of the trace; None if it cannot be read."""
    if _start_of(path, 0) is None:
        return None
    content = bytearray()
    for piece in source._other(path, path.name)._text():
        content += piece
        if len(content) >= _MAX_TEXT_BYTES:
            break
    return content.decode(errors="replace")


def _is_metadata(head: bytes) -> bool:
    return head.startswith(b"/* CTF 1.8 */") and _UUID.encode() in head


def is_shark(source: Input) -> bool:
    if source.path is None or not source.is_folder:
        return source.head.startswith(_STREAM_START) or _is_metadata(source.head)
    start = _start_of(source.path / "datastream", len(_STREAM_START))
    if start is None or not _STREAM_START.startswith(start):
        return False
    return start == _STREAM_START or (source.path / "metadata").is_file()


def _type_of(kind: str, attributes: str) -> str | None:
    if kind == "floating_point":
        return "8" if re.search(r"mant_dig\s*=\s*53", attributes) else "f"
    bits = re.search(r"\bsize\s*=\s*(8|16|32|64)\b", attributes)
    return str(int(bits[1]) // 8) if bits else None


def _declaration(block: str) -> str | None:
    """The decoder's line for an event, if the metadata holds all of it."""
    name = re.search(r"\bname\s*=\s*\"?(\w+)", block)
    number = re.search(r"\bid\s*=\s*(\d{1,5})\s*;", block)
    if not name or not number or block.count("}") <= block.count("{"):
        return None
    words = [number[1], name[1]]
    for is_string, kind, attributes, field in re.findall(_FIELD, block):
        if not (field_type := "s" if is_string else _type_of(kind, attributes)):
            return None
        words.append(f"{field_type}:{field.removeprefix('_')}")
    return " ".join(words)


def declarations(metadata: str) -> list[str | None]:
    return [_declaration(block) for block in re.split(r"\bevent\s*\{", metadata)[1:]]


def _read_metadata(folder: Path | None, source: Input, builder: Builder) -> str:
    content = folder and _text_of(folder / "metadata", source)
    text = content or ""
    lines = declarations(text)
    if not lines or None in lines or not text.rstrip().endswith("};"):
        state = "missing" if content is None else "cut short or damaged" if content else "empty"
        builder.report(
            "bad_metadata",
            "warning",
            f"The metadata is {state}; GstShark's known layouts were used",
        )
    return "\n".join(filter(None, lines))


def _add_graphs(folder: Path, source: Input, builder: Builder) -> None:
    # Names end in the time of day, so a later picture of a pipeline overrides an earlier one.
    for path in sorted([*folder.glob("graphic/*.dot"), *folder.glob("*.dot")]):
        name = path.name.encode(errors="replace").decode()
        add_graph(_text_of(path, source) or "", name, builder)


def read_shark(source: Input, builder: Builder) -> None:
    if _is_metadata(source.head):
        raise InputError("this is only the metadata of a GstShark trace. Give the folder it is in")
    folder = source.path and source.path.parent
    if source.path and source.is_folder:
        folder = source.path
        source = source._other(folder / "datastream", source.name)
    if folder:
        _add_graphs(folder, source, builder)
    decoder = make_decoder("gstshark", builder, events=_read_metadata(folder, source, builder))
    for piece in source.pieces():
        decoder.feed(piece)
    decoder.finish()
