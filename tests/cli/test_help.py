"""What a newcomer reads first: the command's help, and how to cite."""

import re

import pytest
import typer

import corank
from command import run
from corank._cli.app import app
from support import ROOT

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if len(command.params) > 10])
def test_long_help_has_each_flag_once_and_the_most_used_first(name):
    sections = dict(re.findall(r"^(\S[^\n]*):\n((?:  .*\n)+)", run(name, "--help").stdout, re.MULTILINE))
    flags = {title: re.findall(r"^  (-[\w-]+)", rows, re.MULTILINE) for title, rows in sections.items()}
    assert list(flags)[:2] == ["Arguments", "Most used"]
    assert "--labels" in flags["Most used"]
    assert max(map(len, flags.values())) <= 12
    listed = [flag for own in flags.values() for flag in own]
    for parameter in COMMANDS[name].params:
        assert parameter.param_type_name == "argument" or sum(map(listed.count, parameter.opts)) == 1


def test_the_citation_file_names_this_version():
    assert f"\nversion: {corank.__version__}\n" in (ROOT / "CITATION.cff").read_text()
