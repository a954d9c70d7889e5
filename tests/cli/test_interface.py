"""What all verbs have in common, and the flags that have been released."""

import inspect
from collections import defaultdict
from pathlib import Path

import pytest
from cli.verbs import commands, options
from support import run

from traceglass.cli.overview import verb_modules

# Add to it; never take from it.
RELEASED = Path(__file__).with_name("released_flags.txt")
OF_EVERY_READER = {
    "--start",
    "--end",
    "--track",
    "--offset",
    "--input-format",
    "--elf",
    "--threads",
}


def flags(verb):
    names = {name for option in options(commands()[verb]) for name in option.names}
    return {name for name in names if not name.startswith("--empty-")}


def test_released_flags_stay_and_new_ones_are_listed():
    released = defaultdict(set)
    for line in RELEASED.read_text().splitlines():
        verbs, _, names = line.partition(":")
        for verb in verbs.split(", "):
            released[verb] |= set(names.split())
    assert {verb: flags(verb) for verb in commands()} == released


def test_an_option_has_the_same_other_names_on_every_verb():
    spellings = defaultdict(set)
    for command in commands().values():
        for option in options(command):
            spellings[option.names[0]].add(option.names)
    assert {name: found for name, found in spellings.items() if len(found) > 1} == {}


@pytest.mark.parametrize("verb", commands())
def test_help_has_an_example_and_explains_each_option(verb):
    command = commands()[verb]
    assert f"traceglass {verb}" in inspect.getdoc(command.default_command).partition("```")[2]
    assert [option.name for option in options(command) if not option.parameter.help] == []
    if "--start" in flags(verb):
        assert flags(verb) >= OF_EVERY_READER


def test_the_overview_gives_each_verb_its_purpose():
    lines = [line.split(maxsplit=1) for line in run("--help").stdout.splitlines()]
    for verb in verb_modules():
        assert any(line[:1] == [verb] and line[1].endswith(".") for line in lines), verb
    for verb, command in commands().items():
        if " " not in verb:
            assert [verb, inspect.getdoc(command.default_command).partition("\n")[0]] in lines


def test_a_mistyped_verb_gets_a_hint(tmp_path):
    assert "`view`" in run("veiw", status=2).stderr
    assert f"traceglass view {tmp_path}" in run(tmp_path, status=2).stderr
