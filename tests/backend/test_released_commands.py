"""Every command line that 0.2.0 took still means the same job."""

import json
import shlex

import pytest
from support import ROOT

from coppice.backend import runner
from coppice.backend.cli import build_parser, main
from coppice.backend.contract.codec import encode

RELEASED = json.loads((ROOT / "tests/fixtures/format-1/commands.json").read_text("utf-8"))


class CaughtError(Exception):
    """Carries a job out of the command, in place of running it."""


def describe(parser):
    """Each argument, by its flag or its position."""
    positionals = [action for action in parser._actions if not action.option_strings]
    return {
        " ".join(action.option_strings) or str(positionals.index(action)): {
            "action": type(action).__name__,
            "nargs": action.nargs,
            "required": action.required,
            "type": action.type.__name__ if action.type in (int, float) else None,
            "choices": action.choices and list(action.choices),
        }
        for action in parser._actions
    }


def job_of(line, monkeypatch):
    def catch(job, emit):
        raise CaughtError(job)

    monkeypatch.setattr(runner, "run", catch)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(CaughtError) as caught:
        main(shlex.split(line))
    return encode(caught.value.args[0], keep_transient=True)


@pytest.mark.parametrize("command", RELEASED["arguments"])
def test_each_command_keeps_its_arguments(command):
    (commands,) = build_parser()._subparsers._group_actions
    found, released = describe(commands.choices[command]), RELEASED["arguments"][command]
    assert {name: found.get(name) for name in released} == released
    assert not [name for name in found.keys() - released.keys() if found[name]["required"]]
    assert commands.choices[command].format_help()


@pytest.mark.parametrize("line", RELEASED["jobs"], ids=lambda line: line[:30])
def test_a_command_line_makes_the_same_job(line, monkeypatch):
    """Each command has a line with only what it needs, for its defaults, and one with all."""
    found, released = job_of(line, monkeypatch), RELEASED["jobs"][line]
    assert {name: found[name] for name in released} == released


def test_a_sample_takes_a_margin_or_a_count(capsys):
    assert main(["sample", "m.tif", "--out", "s.gpkg", "--margin", "25", "--count", "50"]) == 2
    assert "not allowed with" in capsys.readouterr().err
