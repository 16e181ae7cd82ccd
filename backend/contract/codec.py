"""Frozen dataclasses to JSON values and back, by their type hints.

Python 3.9 must evaluate those hints, so a field says `Optional[X]`, and not `X | None`.
"""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

Value = TypeVar("Value")
Json = dict[str, Any]
hints = cache(get_type_hints)


def encode(value: Any, keep_transient: bool = False) -> Any:
    """A field's metadata may leave its key out: always if `transient`, or if `omit_if_none`."""
    if is_dataclass(value):
        encoded = {}
        for field in fields(value):
            item = getattr(value, field.name)
            if field.metadata.get("transient") and not keep_transient:
                continue
            if field.metadata.get("omit_if_none") and item is None:
                continue
            encoded[field.name] = encode(item)
        return encoded
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return value


def decode(kind: type[Value], value: Any) -> Value:
    """A key that the class lacks is passed over. A missing one takes its field's default."""
    decoded: Value = _decode(kind, value)
    return decoded


def _decode(hint: Any, value: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if value is None:
        return None
    if origin is Union:
        return _decode(_member(arguments, value), value)
    if origin in (tuple, list):
        return origin(_decode(arguments[0], item) for item in value)
    if origin is dict:
        return {key: _decode(arguments[1], item) for key, item in value.items()}
    if isinstance(hint, type) and is_dataclass(hint):
        known = [field.name for field in fields(hint) if field.init and field.name in value]
        return hint(**{name: _decode(hints(hint)[name], value[name]) for name in known})
    return value


def _member(union: tuple[Any, ...], value: Any) -> Any:
    """The X of an Optional[X]. Of several dataclasses, the one whose `type` the value has."""
    members = [member for member in union if member is not type(None)]
    if len(members) == 1 or not is_dataclass(members[0]):
        return members[0]
    return {member.type: member for member in members}[value["type"]]
