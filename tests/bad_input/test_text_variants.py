"""Each text format reads the same, however the text was saved or passed on."""

import codecs
import re

import pytest

import traceglass as tg
from bad_input.reading import read
from bad_input.samples import SAMPLES

TEXT_DECODERS = ("chrome-json", "ftrace-text", "ftrace-html", "gstreamer_log", "opencv", "riscv")
TEXTS = [name for name, each in SAMPLES.items() if each.decoder in TEXT_DECODERS]
TEXTS.remove("atrace -z")

CHATTER = [
    b"make[1]: Entering directory '/src'\n",
    b"[INFO] loaded 3 plugins {audio, video}\n",
    b"2024-03-01 10:00:00,123 WARNING low memory: 12% free\n",
]


def windows(text):
    return text.replace(b"\n", b"\r\n")


def wide(mark, encoding):
    return lambda text: mark + windows(text).decode().encode(encoding)


def mixed_with(*others):
    def mix(text):
        lines = text.splitlines(keepends=True)
        return b"".join(line + others[i % len(others)] for i, line in enumerate(lines))

    return mix


def coloured(pattern, start, end):
    return lambda text: re.sub(pattern, lambda match: start + match[0] + end, uncoloured(text))


def uncoloured(text):
    return re.sub(rb"\x1b\[\d+m", b"", text)


SAME_IN_ALL = {
    "CRLF": windows,
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "adb's CR CR LF": lambda text: text.replace(b"\n", b"\r\r\n"),
    "BOM": lambda text: codecs.BOM_UTF8 + text,
    "PowerShell": wide(codecs.BOM_UTF16_LE, "utf-16-le"),
    "UTF-16 BE": wide(codecs.BOM_UTF16_BE, "utf-16-be"),
    "UTF-32": wide(codecs.BOM_UTF32_LE, "utf-32-le"),
    "blank lines": lambda text: b"\n \n" + mixed_with(b"\n", b" \t\n")(text),
    "trailing blanks": lambda text: text.replace(b"\n", b"  \n"),
    "coloured lines": coloured(rb".+", b"\x1b[1;32m", b"\x1b(B\x1b[m"),
    "coloured by grep": coloured(rb"[a-z]{3}|00", b"\x1b[01;31m\x1b[K", b"\x1b[m\x1b[K"),
    "decimal comma": lambda text: re.sub(rb"(?<=\d)\.(?=\d)(?<!version: 1\.)", b",", text),
}
# These may be reported.
WITH_OTHER_LINES = {
    "other programs": lambda text: b"$ ./run --trace\n" + mixed_with(*CHATTER)(text),
    "invalid UTF-8": mixed_with(b"caf\xe9 \xff\xfe\xc3\n"),
}


def saved_as(change, sample, folder):
    path = sample.write(folder)
    for file in folder.iterdir():
        if file.name != "datastream":
            file.write_bytes(change(file.read_bytes()))
    return path


def worse_than_info(reading):
    return {code for code, severity in reading.diagnostics.items() if severity != "info"}


@pytest.mark.parametrize("name", [*TEXTS, "gstshark"])
def test_each_variant_gives_the_same_rows(tmp_path, name):
    clean = read(SAMPLES[name].write(tmp_path))
    assert sum(map(len, clean.rows.values())) >= 3
    differing = []
    for variant, change in (SAME_IN_ALL | WITH_OTHER_LINES).items():
        if name == "chrome indented" and variant in WITH_OTHER_LINES:
            continue  # they would stand inside each event
        try:
            changed = read(saved_as(change, SAMPLES[name], tmp_path))
        except tg.InputError as error:
            differing.append((variant, str(error)))
            continue
        if changed.rows != clean.rows or changed.metadata != clean.metadata:
            differing.append((variant, "other rows"))
        if variant in SAME_IN_ALL and worse_than_info(changed) != worse_than_info(clean):
            differing.append((variant, changed.diagnostics))
    assert differing == []


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("chrome array", b"layout"),
        ("ftrace", b"draw"),
        ("gstreamer latency", b"cam"),
        ("opencv main", b"main"),
        ("ri5cy", b"addi"),
    ],
)
def test_an_invalid_byte_in_a_name_costs_only_that_character(tmp_path, name, word):
    sample = SAMPLES[name]
    valid, invalid = (
        read(sample.write(tmp_path, sample.content.replace(word, word + letter))).rows
        for letter in ("\ufffd".encode(), b"\xe9")
    )
    assert invalid == valid
    assert word.decode() + "\ufffd" in str(valid)
