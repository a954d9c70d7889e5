"""Makes one-file reports, and looks into them."""

import base64
import re
import zlib

from traceglass.model.selection import Selection
from traceglass.server.one_file import write_html
from traceglass.store.session import OpenOptions, Session


def report(trace, path, max_size=None, **selection):
    """Gives the notes."""
    session = Session([trace], OpenOptions(Selection(**selection)))
    try:
        return write_html(session, path, max_size=max_size)
    finally:
        session.close()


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
