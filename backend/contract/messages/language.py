"""Words and numbers as one reader wants them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from string import Formatter
from typing import Any

from .catalogues import ENGLISH, catalogue
from .phrases import CONTEXTS
from .templates import TEMPLATES

CLI_OPTION = re.compile(r" \(--[\w-]+\)")
DECIMAL_MARKS = ".", ","
# A space between thousands is read rightly wherever a comma marks the decimals.
_WITH_COMMAS = str.maketrans({".": ",", ",": "\N{NO-BREAK SPACE}"})


class Language(Formatter):
    """Its `format` is that of a string, except for three kinds of argument.

    A number takes the decimal mark. A message, as a dict, is said. `{name!t}` translates a fixed
    term, or several such with semicolons between them.
    """

    def __init__(
        self, code: str = ENGLISH, decimal_mark: str | None = None, cli_options: bool = True
    ) -> None:
        self.code = code
        self._cli_options = cli_options
        self._catalogue = catalogue(code)
        self.decimal_mark = decimal_mark or self._catalogue.info().get("x-decimal-mark", ".")

    @property
    def tag(self) -> str:
        """For HTML and SVG."""
        return self.code.replace("_", "-")

    def translate(self, text: str, context: str | None = None) -> str:
        if context:
            return self._catalogue.pgettext(context, text)
        return self._catalogue.gettext(text)

    def say(self, message_id: str, args: Mapping[str, Any]) -> str:
        template = self.translate(TEMPLATES[message_id], message_id)
        if not self._cli_options:
            template = CLI_OPTION.sub("", template)
        return self.format(template, **args)

    def stored(self, text: str) -> str:
        """Translate a fixed term: one of `phrases`, or a setting's name. Other text is kept."""
        return self.translate(text, CONTEXTS.get(text, "setting"))

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion == "t":
            return "; ".join(map(self.stored, str(value).split("; ")))
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, dict):
            return self.say(value["id"], value["args"])
        text = format(value, format_spec)
        has_commas = self.decimal_mark == "," and isinstance(value, Real)
        return text.translate(_WITH_COMMAS) if has_commas else text


_SPOKEN: ContextVar[Language] = ContextVar("spoken")


def spoken() -> Language:
    """The language of the job or the command that this thread is running."""
    return _SPOKEN.get(None) or Language()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _SPOKEN.set(language)
    try:
        yield
    finally:
        _SPOKEN.reset(token)


def say(message_id: str, **args: object) -> str:
    """Unlike a Message, it leaves people's own words alone, so sources must come redacted."""
    return spoken().say(message_id, args)


def numeral(value: float, spec: str = "") -> str:
    return spoken().format_field(value, spec)


def read_number(text: str) -> float:
    """With a point or a comma. 1,500 is refused, as it could be either of two numbers."""
    is_unclear = re.fullmatch(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*", text)
    return float(text if is_unclear else text.replace(",", "."))
