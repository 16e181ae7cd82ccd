"""A job's settings, which are its options with their values: to check, to show and to compare."""

from __future__ import annotations

from dataclasses import dataclass, is_dataclass
from typing import Any

from .errors import CoppiceError
from .jobs import InspectJob
from .messages.catalogues import ENGLISH, codes, nearest
from .messages.language import Language
from .options import OptionField, options_of


@dataclass(frozen=True)
class Setting:
    field: OptionField
    value: Any

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def flag(self) -> str:
        return self.field.flags[0]

    @property
    def is_default(self) -> bool:
        return bool(self.value == self.field.default)

    def label(self, language: Language) -> str:
        return self.field.label(language)

    def words(self) -> list[str]:
        """What gives this value on the command line. A default needs none."""
        option, value = self.field.option, self.value
        if self.is_default or value is None or not option.cli:
            return []
        if option.positional:
            return [str(value)]
        if isinstance(value, bool):
            return [self.flag]
        if isinstance(value, tuple):
            if not self.field.is_comma_separated:
                return [self.flag, *map(str, value)]
            value = ",".join(map(str, value))
        if str(value).startswith("-"):  # alone, it would be taken for a flag
            return [f"{self.flag}={value}"]
        return [self.flag, str(value)]


def settings_of(job: object) -> list[Setting]:
    """In the order of the job's fields. A group that is None, such as no stands, has none."""
    settings = []
    for field in options_of(type(job)).values():
        *group, name = field.path
        owner = getattr(job, group[0]) if group else job
        if owner is not None:
            settings.append(Setting(field, getattr(owner, name)))
    return settings


def pixel_settings(job: object) -> dict[str, Any]:
    """The values that a map's tiles depend on, besides its imagery."""
    return {each.name: each.value for each in settings_of(job) if each.field.option.changes_pixels}


def check_settings(job: object) -> None:
    """Refuse a number that is out of its limits, before the job does any work."""
    if getattr(job, "images", None) == () and not isinstance(job, InspectJob):
        raise CoppiceError("no_images")
    for setting in settings_of(job):
        _check_limits(setting)
    for value in vars(job).values():
        if isinstance(value, tuple):  # such as a comparison's data sets, each with its options
            for item in filter(is_dataclass, value):
                check_settings(item)


def language_of(job: object) -> Language:
    """By its `language`, which may be a locale such as es_MX, and its `decimal_mark`."""
    wanted = getattr(job, "language", None) or ENGLISH
    code = nearest(wanted)
    if code is None:
        raise CoppiceError("unknown_language", language=wanted, choices=", ".join(codes()))
    return Language(code, getattr(job, "decimal_mark", None))


def _check_limits(setting: Setting) -> None:
    field = setting.field
    if field.option.limits is None or setting.value is None:
        return
    least, most = field.option.limits
    for value in setting.value if field.is_list else [setting.value]:
        if not least <= value <= most:
            raise CoppiceError("bad_setting", name=field.term, value=value, least=least, most=most)
