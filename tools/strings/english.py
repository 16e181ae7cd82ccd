"""Every string that is shown to people, with where it comes from."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from ...backend.contract.messages import TEMPLATES
from ...backend.contract.messages.phrases import PHRASES

ROOT = Path(__file__).resolve().parents[2]
Key = tuple[str | None, str]  # gettext's context and id


def strings(plugin: Path = ROOT / "plugin") -> dict[Key, list[str]]:
    """With the files that show each. A backend message's id is its context, which says enough."""
    found: dict[Key, list[str]] = {}
    for path in sorted(plugin.rglob("*.py")):
        name = path.relative_to(plugin.parent).as_posix()
        for key in dict.fromkeys(_literals(path)):
            found.setdefault(key, []).append(name)
    found |= {(message_id, text): [] for message_id, text in TEMPLATES.items()}
    return found | {(context, text): [] for context, texts in PHRASES.items() for text in texts}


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
