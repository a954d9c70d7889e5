"""Makes one-file reports, and looks into them."""

import base64
import re
import zlib

import traceglass as tg


def report(trace, path, max_size=None, **selection):
    """Gives the notes."""
    with tg.open(trace, **selection) as opened:
        return opened.report(path, max_size=max_size)


def all_bytes(path):
    """The page, and each piece of its data inflated."""
    page = path.read_bytes()
    rest, pieces = base64.b64decode(re.search(rb'id="trace">([^<]*)<', page)[1])[4:], [page]
    while rest:
        stream = zlib.decompressobj()
        pieces.append(stream.decompress(rest))
        rest = stream.unused_data
    return b"".join(pieces)


def size_with(data_bytes, tmp_path_factory):
    """A budget that leaves this much for data, whatever the viewer's bundle weighs."""
    folder = tmp_path_factory.mktemp("empty")
    (folder / "one.json").write_text('[{"ph": "i", "name": "x", "ts": 0, "pid": 1, "tid": 1}]')
    report(folder / "one.json", folder / "one.html")
    return (folder / "one.html").stat().st_size + data_bytes
