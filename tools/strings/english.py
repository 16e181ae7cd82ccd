"""Every string that is shown to people, with where it comes from."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from ...backend.contract.jobs import Job
from ...backend.contract.messages import TEMPLATES
from ...backend.contract.messages.phrases import PHRASES
from ...backend.contract.options import options_of

ROOT = Path(__file__).resolve().parents[2]
_JOBS = "backend/contract/jobs"
Key = tuple[str | None, str]  # gettext's context and id


def strings(plugin: Path = ROOT / "plugin") -> dict[Key, list[str]]:
    """With the files that show each. A backend message's id is its context, which says enough."""
    found: dict[Key, list[str]] = {}
    for path in sorted(plugin.rglob("*.py")):
        name = path.relative_to(plugin.parent).as_posix()
        for key in dict.fromkeys(_literals(path)):
            found.setdefault(key, []).append(name)
    for key in _declared():
        files = found.setdefault(key, [])
        if _JOBS not in files:
            files.append(_JOBS)
    found |= {(message_id, text): [] for message_id, text in TEMPLATES.items()}
    return found | {(context, text): [] for context, texts in PHRASES.items() for text in texts}


def _declared() -> Iterator[Key]:
    """Each option's label and help, and the term by which a number out of its limits is refused."""
    for job_type in get_args(Job):
        for field in options_of(job_type).values():
            if field.option.label:
                yield None, field.option.label
            if field.option.help:
                yield None, field.option.help
            if field.option.limits:
                yield "setting", field.term


def _literals(path: Path) -> Iterator[Key]:
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == "tr"]
    for use in sorted(uses, key=lambda node: (node.lineno, node.col_offset)):
        match calls.get(use):
            case ast.Call(args=[ast.Constant(str(text))], keywords=[]):
                yield None, text
            case ast.Call(args=[ast.Constant(str(text)), ast.Constant(str(context))]):
                yield context, text
            case _:
                sys.exit(f"{path}:{use.lineno}: tr takes a literal, or it can't be translated.")
