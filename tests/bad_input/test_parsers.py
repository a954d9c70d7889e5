"""Whatever they are given, the parsers in Python give a result or one of our own errors.

`scripts/fuzz python` runs these for long, with new random inputs.
"""

import io
import json
import re
import shutil
import struct
import tarfile
import time
import zipfile
from contextlib import suppress
from functools import wraps

import pytest
from easy_profiler import prof
from formats.test_inputs import CODECS
from hypothesis import given, settings
from hypothesis import strategies as st

import traceglass as tg
from bad_input.reading import FUZZ_SECONDS, read
from bad_input.samples import FIXTURES, SAMPLES
from traceglass.analysis.budgets.reading import read_budget
from traceglass.formats import Input
from traceglass.formats._archives import extract
from traceglass.formats._input import damage_of
from traceglass.formats._text import plain_pieces, plain_text
from traceglass.formats.riscv.options import decoder_options
from traceglass.live import easy_messages
from traceglass.live.address import Address, parse_address
from traceglass.live.capture_file import RecordingFile
from traceglass.live.easy_client import EasyClient
from traceglass.live.listener_client import ListenerClient
from traceglass.live.program import parse_switches
from traceglass.model.percentages import parse_percentage
from traceglass.model.reader_options import ReaderOptions
from traceglass.model.recording_layout import BLOCK_HEAD, HEADER_BYTES, Block
from traceglass.model.selection import Selection
from traceglass.model.times import format_duration, parse_duration
from traceglass.model.tracks import Track
from traceglass.plots._choices import parse_choice
from traceglass.recorder.settings import encode_filter
from traceglass.report.paper import compile_filter
from traceglass.store.manifest import read_manifest

_fuzzed = []


def fuzzed(examples=60, **strategies):
    """Like `given`. In a long run, the tests share the time."""

    def decorate(test):
        _fuzzed.append(test)
        if not FUZZ_SECONDS:
            return settings(max_examples=examples)(given(**strategies)(test))
        attempt = settings(max_examples=300, derandomize=False)(given(**strategies)(test))

        @wraps(attempt, updated=())
        def repeat(*arguments, **named):
            deadline = time.process_time() + FUZZ_SECONDS / len(_fuzzed)
            while time.process_time() < deadline:
                attempt(*arguments, **named)

        return repeat

    return decorate


AWKWARD = [b"\0", b"\xff" * 8, b"\xff\xff\xff\x7f", b"\n", b'"', b"{", b"}", b"9" * 5000, b"-1"]


def changed(original):
    """With a few stretches overwritten, replaced or left out, and perhaps cut."""

    def apply(edits, length):
        content = bytearray(original)
        for at, removed, new in edits:
            content[at : at + (len(new) if removed is None else removed)] = new
        return bytes(content[:length])

    place = st.integers(0, len(original))
    new = st.binary(max_size=4) | st.sampled_from(AWKWARD)
    edit = st.tuples(place, st.none() | st.integers(0, 20), new)
    return st.builds(apply, st.lists(edit, min_size=1, max_size=4), st.none() | place)


def in_pieces(content, sizes):
    at = 0
    for size in sizes:
        yield content[at : at + size]
        at += size
    yield content[at:]


PIECE_SIZES = st.lists(st.integers(1, 40), max_size=8)


@pytest.fixture(scope="module")
def emptied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsers")

    def empty():
        shutil.rmtree(folder)
        folder.mkdir()
        return folder

    return empty


SHARK = SAMPLES["gstshark"]


@fuzzed(metadata=changed(SHARK.beside["metadata"]), graph=changed(SHARK.beside["pipeline.dot"]))
def test_ctf_metadata_and_dot_graphs(emptied, metadata, graph):
    folder = SHARK.write(emptied())
    (folder / "metadata").write_bytes(metadata)
    (folder / "pipeline.dot").write_bytes(graph)
    with suppress(tg.InputError):
        reading = read(folder)
        assert reading.rows or reading.diagnostics
        for key, value in reading.metadata.items():
            assert not key.startswith(("gst.element.", "gst.link.")) or json.loads(value)


@fuzzed(150, name=st.sampled_from(sorted(SAMPLES)), data=st.data())
def test_detection_and_the_python_half_of_each_reader(emptied, name, data):
    sample = SAMPLES[name]
    with suppress(tg.InputError):
        assert read(sample.write(emptied(), data.draw(changed(sample.content)))).format


MEMBERS = {"a.json": b"[{}]" * 50, "in/" + "long " * 30: b"second", "in/é": b""}


def zip_of(method):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in MEMBERS.items():
            archive.writestr(zipfile.ZipInfo(name), member, method)
    return content.getvalue()


def tar_of(dialect):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w", format=dialect) as archive:
        for name, member in MEMBERS.items():
            (info := tarfile.TarInfo(name)).size = len(member)
            archive.addfile(info, io.BytesIO(member))
    return content.getvalue().rstrip(b"\0") + bytes(1500)


def with_right_checksums(content):
    """Or tarfile would stop at each header that was changed."""
    content = bytearray(content)
    for at in range(0, len(content) - 511, 512):
        if content[at + 257 : at + 262] == b"ustar":
            content[at + 148 : at + 156] = b" " * 8
            content[at + 148 : at + 155] = b"%06o\0" % sum(content[at : at + 512])
    return bytes(content)


METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
ARCHIVES = [*map(zip_of, METHODS), *map(tar_of, (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT))]


def extracted(folder, content):
    (folder / "archive").write_bytes(content)
    (folder / "out").mkdir()
    problems = extract(Input(folder / "archive", "archive", folder), folder / "out")
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return {str(path.relative_to(folder / "out")): path.read_bytes() for path in files}, problems


def test_each_kind_of_archive_gives_its_members(emptied):
    for archive in ARCHIVES:
        assert extracted(emptied(), archive) == (MEMBERS, [])


@fuzzed(200, content=st.one_of(*map(changed, ARCHIVES)).map(with_right_checksums))
def test_archives(emptied, content):
    with suppress(tg.InputError):
        extracted(folder := emptied(), content)
        assert all(re.fullmatch(r"archive|out|tmp\w+", path.name) for path in folder.iterdir())


@fuzzed(archive=st.sampled_from(ARCHIVES[-2:]), share=st.floats(0.15, 0.6))
def test_a_cut_tar_gives_the_start_of_each_member(emptied, archive, share):
    size = int(len(archive) * share)
    members, problems = extracted(emptied(), archive[:size])
    assert all(MEMBERS[name].startswith(content) for name, content in members.items())
    assert problems or size % 512 == 0


PLAIN = SAMPLES["chrome array"].content
PACKED = [compress(PLAIN) for compress in CODECS.values()]


@fuzzed(content=st.one_of(*map(changed, PACKED)))
def test_compressed_streams(emptied, content):
    (path := emptied() / "packed").write_bytes(content)
    source = Input(path, "packed", path.parent)
    with suppress(tg.InputError):
        plain = b"".join(source.pieces())
        # zstd may come without a checksum, and a changed signature makes it a plain file.
        assert plain == PLAIN or damage_of(source) or not content.startswith(b"\x1f\x8b")


def test_a_colour_code_between_two_ends_of_a_line():
    assert b"".join(plain_pieces(iter([b"a\r\x1b[", b"m", b"\nb\r"]))) == b"a\r\nb\n"


CONSOLE_PARTS = [b"\x1b", b"[", b"1;3", b"m", b"(B", b"\r", b"\n", b"x", b"\x1b[0m"]


@fuzzed(200, text=st.lists(st.sampled_from(CONSOLE_PARTS), max_size=20), sizes=PIECE_SIZES)
def test_console_text_is_the_same_in_any_pieces(text, sizes):
    text = b"".join(text) + b"end"
    assert b"".join(plain_pieces(in_pieces(text, [1 + n % 4 for n in sizes]))) == plain_text(text)


class Replay:
    """Stands in for the connection to a program, which says this and leaves."""

    def __init__(self, content, sizes):
        self._pieces = filter(None, in_pieces(content, sizes))

    def recv(self, _):
        return next(self._pieces, b"")

    def __getattr__(self, name):
        return lambda *_: None


def _listener_says(kind, number=0, body=b""):
    return struct.pack("<III", kind, len(body), number) + body


def _easy_says(kind, body=b""):
    return easy_messages.MAGIC + bytes([kind]) + body


RECORDING = SAMPLES["recording of features"].content[:1000]
LISTENER_SESSION = b"".join(
    [
        _listener_says(128, 77, b"/bin/game"),
        _listener_says(133, 1, bytes(16) + b"draw\0ui\0a.c\0") + _listener_says(128),
        _listener_says(128) + _listener_says(131, 0, bytes(8)),
        _listener_says(130, 0, RECORDING[:200]) + _listener_says(132),
    ]
)
_SITE_LIST = struct.pack("<4sIIQ", b"ysaE", 0, 1, 0) + prof.descriptor(0, "draw")
EASY_SESSION = b"".join(
    [
        _easy_says(6, b"\1\0\0"),
        _easy_says(8, struct.pack("<I", len(_SITE_LIST))) + _SITE_LIST + _easy_says(9),
        _easy_says(15, bytes(8)),
    ]
)
NOWHERE = Address("replay", 1)


def talk_to_listener(link):
    client = ListenerClient(link, NOWHERE, b"\x89TGL\1\0\1\0", "token")
    return [site.name for site in client.sites()], b"".join(client.capture(lambda: False))


def talk_to_easy_profiler(link):
    return [site.name for site in EasyClient(link, NOWHERE, b"").sites()]


def test_the_sessions_are_sound_before_they_are_changed():
    assert talk_to_listener(Replay(LISTENER_SESSION, [5])) == (["draw"], RECORDING[:200])
    assert talk_to_easy_profiler(Replay(EASY_SESSION, [5])) == ["draw"]


@fuzzed(100, ours=changed(LISTENER_SESSION), easy=changed(EASY_SESSION), sizes=PIECE_SIZES)
def test_protocol_messages(ours, easy, sizes):
    with suppress(tg.InputError):
        assert len(talk_to_listener(Replay(ours, sizes))[1]) <= len(ours)
    with suppress(tg.InputError):
        assert len(talk_to_easy_profiler(Replay(easy, sizes))) <= len(easy)


@fuzzed(content=changed(RECORDING), sizes=PIECE_SIZES)
def test_a_capture_keeps_only_whole_blocks(emptied, content, sizes):
    file = RecordingFile(emptied() / "run.tgr")
    with suppress(tg.InputError):
        for piece in in_pieces(content, sizes):
            file.write(piece)
        file.mark_incomplete("the connection dropped")
    file.close()
    assert file.path.stat().st_size == file.size


def test_a_capture_that_ends_at_the_largest_offset_is_marked(tmp_path):
    file = RecordingFile(tmp_path / "run.tgr")
    first = Block(*BLOCK_HEAD.unpack_from(RECORDING, HEADER_BYTES))
    file.write(RECORDING[:HEADER_BYTES])
    file.write(first._replace(stream=0, offset=2**64 - 1).holding(bytes(8)))
    file.mark_incomplete("the connection dropped")
    file.close()
    assert b"capture_incomplete" in file.path.read_bytes()


STORE = FIXTURES / "store-v1" / "all-tables.tg"
JSON_VALUES = st.sampled_from([None, True, -1, 2**70, 1e999, "", "../x", "\0", [], [0, 0], {}])


@fuzzed(100, steps=st.lists(st.integers(0, 99), min_size=1, max_size=7), value=JSON_VALUES)
def test_manifests(tmp_path_factory, steps, value):
    store = tmp_path_factory.getbasetemp() / "changed.tg"
    if not store.exists():
        shutil.copytree(STORE, store)
    inner = document = json.loads((STORE / "manifest.json").read_text())
    for step in steps:
        if inner and isinstance(inner, dict | list):
            keys = list(inner) if isinstance(inner, dict) else range(len(inner))
            outer, key = inner, keys[step % len(keys)]
            inner = outer[key]
    outer[key] = value
    (store / "manifest.json").write_text(json.dumps(document))
    with suppress(tg.StoreError):
        assert len(read_manifest(store)) == 3


BUDGET = b'version = 1\nbaseline = "base.tgr"\n[[rule]]\nname = "draw"\np95 = "2ms"\n'


@fuzzed(content=changed(BUDGET))
def test_budgets(emptied, content):
    (path := emptied() / "budget.toml").write_bytes(content)
    with suppress(tg.UsageError):
        assert read_budget(path).rules


WORDS = [*"0159.,:-+@#%*/[](){}?\\ ~\0²٣µ\udcff", "9" * 5000, "ms", "ns", "MHz", "cycle:", "enter:"]
TYPED = st.lists(st.sampled_from(WORDS), max_size=6).map("".join) | st.text(max_size=8)
TYPED_PARSERS = [
    parse_address,
    parse_duration,
    parse_percentage,
    parse_switches,
    compile_filter,
    lambda text: Selection(start=text, offsets={0: text}).validate(),
    lambda text: parse_choice("max", text),
    lambda text: parse_choice("latency", text),
    lambda text: encode_filter(include=text, min_duration=text),
    lambda text: Track(0, None, "thread", "main", *[None] * 5, 0, False, 0).matches(text),
]


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of `re`, about patterns such as [[
@fuzzed(200, text=TYPED)
def test_times_filters_and_all_else_that_is_typed(tmp_path_factory, text):
    options = ReaderOptions(time_unit=text, clock_period=text)
    source = Input(None, text, tmp_path_factory.getbasetemp(), options=options)
    for parse in [*TYPED_PARSERS, lambda _: decoder_options(source)]:
        try:
            parse(text)
        except tg.UsageError as error:
            assert len(str(error)) > 10


def test_a_pattern_with_a_zero_byte_is_refused():
    with pytest.raises(tg.UsageError, match="zero byte"):
        encode_filter(include="./\0")


@fuzzed(nanoseconds=st.integers(-(2**61), 2**61))
def test_a_printed_duration_can_be_typed_back(nanoseconds):
    typed = parse_duration(format_duration(nanoseconds))
    assert typed == pytest.approx(nanoseconds, rel=0.006)
