"""What is wrong with a catalogue."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from string import Formatter

import polib

from ...backend.contract.messages.language import CLI_OPTION, DECIMAL_MARKS
from .english import Key

# What a program reads in a string, and so must stay as it is.
KEPT = {
    "HTML tags": re.compile(r"</?[a-z]\w*[^<>]*>"),
    "file filters": re.compile(r"\((?:\*\.[^)]*|\{patterns\})\)"),
    "options in brackets, each after a space": CLI_OPTION,
    "options": re.compile(r"--[a-z][a-z-]*"),
}
_SEARCH_WORDS = re.compile(r"[a-z][a-z -]*(,[a-z][a-z -]*){2,}")  # an algorithm's tags


def faults(path: Path, english: Collection[Key]) -> Iterator[str]:
    catalogue = polib.pofile(str(path))
    entries = {(entry.msgctxt, entry.msgid): entry for entry in catalogue}
    for key in english:
        if key not in entries or not entries[key].translated():
            yield f"missing: {key[1]!r}"
    for key, entry in entries.items():
        if key not in english:
            yield f"stale: {entry.msgid!r}"
        elif entry.translated():
            yield from (f"{fault}: {entry.msgstr!r}" for fault in changes(key[1], entry.msgstr))
    if catalogue.metadata.get("X-Decimal-Mark") not in DECIMAL_MARKS:
        yield "X-Decimal-Mark, in the header, must be a point or a comma"
    compiled = path.with_suffix(".mo")
    if not compiled.is_file() or compiled.read_bytes() != catalogue.to_binary():
        yield f"{compiled.name} is out of date"


def changes(english: str, translation: str) -> Iterator[str]:
    try:
        if _fields(english) != _fields(translation):
            yield f"keep the placeholders {re.findall('{.*?}', english)}"
    except ValueError:
        yield "a brace is not matched"
    for name, pattern in KEPT.items():
        if (wanted := sorted(pattern.findall(english))) != sorted(pattern.findall(translation)):
            yield f"keep the {name} {wanted}"
    if _SEARCH_WORDS.fullmatch(english) and "," not in translation:
        yield "keep plain commas between the search words"


def _fields(text: str) -> set[tuple[str | None, ...]]:
    return {part[1:] for part in Formatter().parse(text) if part[1] is not None}
