"""Compression, archives, folders and what is no trace at all."""

import bz2
import gzip
import json
import lzma
import shutil
import tarfile
import zipfile

import pyarrow as pa
import pytest
from support import problems, rows, run, span, write

import traceglass as tg

COUNT = "SELECT count(*) AS n FROM spans"
TEXT = json.dumps([span(f"f{i * i}", i, 1) for i in range(20_000)]).encode()
CODECS = {
    "gzip": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": lambda data: bz2.compress(data, 1),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("compress", CODECS.values(), ids=CODECS)
def test_compression_is_detected_from_content(tmp_path, compress):
    in_two_streams = compress(TEXT[:1000]) + compress(TEXT[1000:])
    trace = tg.open(write(tmp_path / "trace.txt", in_two_streams))
    assert (trace.query(COUNT).rows(), trace.diagnostics) == ([(20_000,)], [])


@pytest.mark.parametrize("compress", CODECS.values(), ids=CODECS)
def test_a_cut_compressed_file_gives_its_start(tmp_path, compress):
    packed = compress(TEXT)
    trace = tg.open(write(tmp_path / "trace", packed[: len(packed) * 3 // 4]))
    assert 10_000 < trace.query(COUNT).rows()[0][0] < 20_000
    assert "damaged_compression" in problems(trace)


def test_a_wrong_checksum_costs_no_event(tmp_path):
    trace = tg.open(write(tmp_path / "trace", gzip.compress(TEXT)[:-8] + bytes(8)))
    assert (trace.query(COUNT).rows(), problems(trace)) == ([(20_000,)], {"damaged_compression": 1})


def test_standard_input_may_be_compressed():
    done = run("query", "-", COUNT, "--format", "csv", input=gzip.compress(TEXT), text=False)
    assert done.stdout == b"n\n20000\n"


def test_a_folder_or_an_archive_gives_a_source_for_each_trace(tmp_path):
    members = {"a.json": TEXT, "inner/b.json.gz": gzip.compress(TEXT), "notes.txt": b"hello"}
    with zipfile.ZipFile(tmp_path / "run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "run")
    shutil.make_archive(tmp_path / "run", "gztar", tmp_path / "run")
    for name in ("run.zip", "run", "run.tar.gz"):
        trace = tg.open(tmp_path / name)
        assert trace.query("SELECT name FROM sources ORDER BY id").rows() == [
            ("a.json",),
            ("inner/b.json.gz",),
        ]
        assert trace.query(COUNT).rows() == [(40_000,)]
        assert [d.code for d in trace.diagnostics] == ["skipped_file"]
        assert f"{name}/notes.txt" in trace.diagnostics[0].message


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo(f"../../../../../../../..{tmp_path}/escaped.json"), TEXT)
    with tarfile.open(tmp_path / "run.tar", "w") as archive:
        archive.add(write(tmp_path / "a", TEXT), f"../../../../../../../..{tmp_path}/escaped.json")
    assert rows(tmp_path / "run.zip", COUNT) == rows(tmp_path / "run.tar", COUNT) == [(20_000,)]
    assert not (tmp_path / "escaped.json").exists()


def test_a_decompression_bomb_is_refused(tmp_path):
    path = write(tmp_path / "bomb.gz", gzip.compress(b"[") + gzip.compress(b" " * (32 << 20)) * 40)
    with pytest.raises(tg.InputError, match=r"bomb\.gz.*500 times"):
        tg.open(path)


def test_an_endless_value_is_refused(tmp_path):
    with (tmp_path / "endless.json").open("wb") as file:
        file.write(b'[{"ph":"X","name":"')
        file.writelines([b"x" * (1 << 20)] * 260)
    with pytest.raises(tg.InputError, match=r"endless\.json: at byte 1: .*256 MiB"):
        tg.open(tmp_path / "endless.json")
    (tmp_path / "endless.json").unlink()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"\nDear reader,\n", "no format that traceglass reads"),
        (b'{"name": "package", "version": "1"}', "traceEvents"),
        (b"\x1f\x8b\x08\x00", "cut short"),
        (b"PK\x03\x04 and no more", "zip archive"),
    ],
)
def test_what_is_no_trace_gets_an_error_that_names_it(tmp_path, content, cause):
    with pytest.raises(tg.InputError, match=f"mystery.bin: .*{cause}"):
        tg.open(write(tmp_path / "mystery.bin", content))


def test_input_format_overrides_detection(tmp_path):
    path = write(tmp_path / "trace", b"log line\n" * 10_000 + TEXT)
    with pytest.raises(tg.InputError, match="--input-format"):
        tg.open(path)
    assert rows(path, COUNT, input_format="chrome-json") == [(20_000,)]
    with pytest.raises(tg.UsageError, match="chrome-json"):
        tg.open(path, input_format="crome")
