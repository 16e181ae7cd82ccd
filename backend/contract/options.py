"""How a job declares its options.

An option is a field that is annotated with an `Option`:

    smoothing: Annotated[float, Option("Smoothing (m)", "Rounds the edges.", limits=(0, 50))] = 0.0

The command line, Processing's parameters, the range check, the report's settings and the resume
key all follow from that line. The field's type says whether it is a flag, a number or text.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from enum import Enum, auto
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from .messages.language import Language

AnyJob = TypeVar("AnyJob")


class Source(Enum):
    """What the text of an option names."""

    FILE = auto()
    FOLDER = auto()
    NEW_FILE = auto()
    NEW_FOLDER = auto()
    RASTER = auto()
    POLYGONS = auto()
    POLYGONS_OR_POINTS = auto()


@dataclass(frozen=True)
class Option:
    label: str = ""  # an option without one has no Processing parameter made for it
    help: str = ""
    limits: tuple[float, float] | None = None  # the least and the most; the label may show them
    choices: tuple[str, ...] = ()
    source: Source | None = None
    suffixes: tuple[str, ...] = ()  # of a file
    advanced: bool = False
    changes_pixels: bool = True  # if so, a stopped map is not resumed with another value

    # The names that users know, where they are not the field's.
    name: str = ""  # for both the flag and the parameter
    flags: tuple[str, ...] = ()
    parameter: str = ""

    # The command line's own.
    cli: bool = True
    cli_help: str = ""  # in place of the label and the help; argparse fills in %(default)s
    metavar: str | tuple[str, ...] | None = None  # a tuple takes one word for each
    positional: bool = False  # on a group of options, this applies to its first


@dataclass(frozen=True)
class OptionField:
    """An option, with all that its field says about it."""

    option: Option
    path: tuple[str, ...]  # the attributes that lead to it from the job: two, inside a group
    value_type: type  # bool, int, float or str
    is_list: bool
    default: Any  # None where it is required
    is_required: bool

    @property
    def name(self) -> str:
        """Unique within a job, groups included."""
        return self.option.name or self.path[-1]

    @property
    def flags(self) -> tuple[str, ...]:
        prefix = "--no-" if self.default is True else "--"
        return self.option.flags or (prefix + self.name.replace("_", "-"),)

    @property
    def parameter(self) -> str:
        return self.option.parameter or self.name.upper()

    @property
    def is_comma_separated(self) -> bool:
        """A list of numbers of no fixed length is typed as one word."""
        is_numbers = self.is_list and self.value_type is not str
        return is_numbers and not isinstance(self.option.metavar, tuple)

    @property
    def term(self) -> str:
        """What a refusal calls it."""
        return self.path[-1].replace("_", " ")

    def label(self, language: Language) -> str:
        if not self.option.label:
            return self.term
        least, most = self.option.limits or (0, 0)
        return language.format(language.translate(self.option.label), least=least, most=most)


def options_of(job_type: type) -> dict[str, OptionField]:
    """By name, in the order of the fields.

    A field that holds one dataclass, such as `Forest`, is a group: its options count as the job's.
    """
    return {field.name: field for field in _options(job_type)}


def build_job(job_type: type[AnyJob], values: Mapping[str, Any], **inputs: Any) -> AnyJob:
    """Make a job from its options' `values`, by name, and the `inputs` that are not options.

    An option that is missing or None keeps its default. An input replaces the option of its name.
    """
    arguments: dict[str, Any] = {}
    for field in _fields(job_type):
        if field.name in inputs:
            arguments[field.name] = inputs[field.name]
        elif field.is_group:
            members = _options(field.value_type)
            is_given = all(values.get(member.name) for member in members if member.is_required)
            if is_given or field.default is MISSING:
                arguments[field.name] = build_job(field.value_type, values)
        elif field.option is not None:
            value = values.get(field.option.name or field.name)
            if value is not None:
                arguments[field.name] = tuple(value) if field.is_list else value
    return job_type(**arguments)


@dataclass(frozen=True)
class _Field:
    name: str
    option: Option | None
    value_type: type
    is_list: bool
    default: Any

    @property
    def is_group(self) -> bool:
        return is_dataclass(self.value_type) and not self.is_list


def _options(job_type: type) -> Iterator[OptionField]:
    for field in _fields(job_type):
        is_required = field.default is MISSING
        if field.is_group:
            yield from _group_options(field)
        elif field.option is not None:
            default = None if is_required else field.default
            yield OptionField(
                field.option, (field.name,), field.value_type, field.is_list, default, is_required
            )


def _group_options(group: _Field) -> Iterator[OptionField]:
    for index, member in enumerate(_options(group.value_type)):
        option = member.option
        if index == 0 and group.option is not None and group.option.positional:
            option = replace(option, positional=True, metavar=None)
        yield replace(
            member,
            option=option,
            path=(group.name, *member.path),
            is_required=member.is_required and group.default is MISSING,
        )


def _fields(job_type: type) -> list[_Field]:
    """Take apart hints of the form Annotated[Optional[tuple[X, ...]], Option]."""
    hints = get_type_hints(job_type, include_extras=True)
    found = []
    for field in fields(job_type):
        hint, option = hints[field.name], None
        if get_origin(hint) is Annotated:
            hint, option = get_args(hint)
        if get_origin(hint) is Union:
            hint = get_args(hint)[0]
        is_list = get_origin(hint) is tuple
        if is_list:
            hint = get_args(hint)[0]
        default = field.default if field.default_factory is MISSING else field.default_factory()
        found.append(_Field(field.name, option, hint, is_list, default))
    return found
