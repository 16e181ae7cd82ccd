"""A command's arguments, and the job that they make.

A job's options become arguments by their declarations. Only images, labels and the other inputs
that take several words each are written out here.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace, _ActionsContainer
from collections.abc import Sequence
from typing import Any

from ..contract.errors import CoppiceError
from ..contract.jobs import DataSet, EstimateJob, Image, Job, Labels, Stands
from ..contract.messages.catalogues import codes
from ..contract.messages.language import DECIMAL_MARKS, Language, read_number
from ..contract.options import OptionField, build_job, options_of

_IN_EVERY_COMMAND = ("language", "decimal_mark")
_GROUP_TITLES = {"forest": "count only the clearing inside forest"}
_IMAGES_HELP = "rasters, products or folders"
_LABELS_HELP = "the nth is for the nth image"


# Options


def add_options(parser: ArgumentParser, job_type: type[Job], exclusive: Sequence[str] = ()) -> None:
    """Add an argument for each of the job's options. Only one of `exclusive` may be given."""
    groups: dict[str, _ActionsContainer] = {
        name: parser.add_argument_group(title) for name, title in _GROUP_TITLES.items()
    }
    if exclusive:
        groups |= dict.fromkeys(exclusive, parser.add_mutually_exclusive_group())
    for field in options_of(job_type).values():
        if field.option.cli and field.name not in _IN_EVERY_COMMAND:
            _add_option(groups.get(field.path[0], parser), field)


def read_job(args: Namespace, **inputs: object) -> Job:
    """The command's job, from its options and the `inputs` that the caller has read."""
    job: Job = build_job(args.job_type, vars(args), **inputs)
    return job


def _add_option(parser: _ActionsContainer, field: OptionField) -> None:
    option = field.option
    settings: dict[str, Any] = {"default": field.default, "help": option.cli_help or _help(field)}
    if field.value_type is bool:
        settings["action"] = "store_false" if field.default else "store_true"
    else:
        settings |= _value_settings(field)

    if option.positional:
        settings["metavar"] = option.metavar or field.name.upper()
        parser.add_argument(field.name, nargs=None if field.is_required else "?", **settings)
    else:
        parser.add_argument(*field.flags, dest=field.name, required=field.is_required, **settings)


def _value_settings(field: OptionField) -> dict[str, Any]:
    option = field.option
    settings = {
        "type": field.value_type,
        "choices": option.choices or None,
        "metavar": option.metavar,
    }
    if field.is_comma_separated:
        return {**settings, "type": numbers}
    if isinstance(option.metavar, tuple):
        return {**settings, "nargs": len(option.metavar)}
    if field.is_list:
        return {**settings, "nargs": "+"}
    return settings


def _help(field: OptionField) -> str:
    text = f"{field.label(Language())}. {field.option.help}".replace("%", "%%")
    if field.default is True:  # its flag turns it off
        return f"Turn off: {text}"
    if field.value_type is bool or field.default in (None, "", ()):
        return text
    return f"{text} (default: %(default)s)"


def numbers(text: str) -> tuple[float, ...]:
    """A list with commas between. argparse names this function when it refuses one."""
    return tuple(map(float, text.split(",")))


def add_language(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--language", help=f"of messages, pages and charts: {', '.join(codes())} (default: en)")
    add("--decimal-mark", choices=DECIMAL_MARKS, metavar="MARK", help="in place of the language's")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


# Images and labels


def add_dated_images(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("images", nargs="+", metavar="IMAGE", help="a raster, URL, product, or folder of these")
    add("--dates", help="YYYY-MM-DD or YYYY for each image, separated by commas")
    _add_image_metadata(parser)


def add_training_data(parser: ArgumentParser) -> None:
    _add_paths(parser, "--images", _IMAGES_HELP, required=True)
    _add_paths(parser, "--labels", _LABELS_HELP)
    _add_paths(parser, "--unlabelled", "other dates")
    _add_vegetation_class(parser)
    _add_image_metadata(parser)


def add_comparison_data(parser: ArgumentParser) -> None:
    _add_paths(parser, "--images", _IMAGES_HELP, required=True)
    _add_paths(parser, "--labels", _LABELS_HELP, required=True)
    _add_paths(parser, "--test-images", "in place of held-out places")
    _add_paths(parser, "--test-labels", None)
    _add_vegetation_class(parser)
    _add_image_metadata(parser)
    parser.add_argument(
        "--transfer",
        nargs="+",
        action="append",
        default=[],
        metavar=("IMAGES LABELS", "KEY=VALUE"),
        help="another data set to score on, with any of resolution=, bands=, vegetation=, field= "
        "and name=; once for each set",
    )


def add_clearing_pairs(parser: ArgumentParser) -> None:
    _add_paths(parser, "--before", _IMAGES_HELP, required=True)
    _add_paths(parser, "--after", "the nth is for the nth before", required=True)
    _add_paths(parser, "--labels", "polygons or masks of clearing", required=True)
    add = parser.add_argument
    add("--field", help="the field that holds each shape's class, if they are not all clearing")
    add(
        "--clearing",
        dest="label_values",
        metavar="VALUES",
        help="those that mean clearing, separated by commas",
    )
    _add_image_metadata(parser)


def read_images(args: Namespace, sources: Sequence[str]) -> tuple[Image, ...]:
    count = len(sources)
    dates = args.dates.split(",") if getattr(args, "dates", None) else [None] * count
    bands = args.bands or [None]
    if len(bands) == 1:
        bands = bands * count
    for flag, values in (("--dates", dates), ("--bands", bands)):
        if len(values) != count:
            raise CoppiceError("one_for_each", option=flag, given=len(values), count=count)
    return tuple(
        Image(source, date=date, bands=order, crs=args.crs, nodata=args.nodata)
        for source, date, order in zip(sources, dates, bands, strict=True)
    )


def read_image_sets(
    args: Namespace, first: Sequence[str], second: Sequence[str]
) -> tuple[tuple[Image, ...], tuple[Image, ...]]:
    """Read together, because --bands counts through both sets."""
    images = read_images(args, [*first, *second])
    return images[: len(first)], images[len(first) :]


def read_labels(args: Namespace, sources: Sequence[str]) -> tuple[Labels, ...]:
    return tuple(Labels(source, args.field, args.label_values) for source in sources)


def read_data_set(words: Sequence[str]) -> DataSet:
    """From the words of one --transfer."""
    try:
        images, labels, *pairs = words
        settings: dict[str, Any] = dict(pair.split("=", 1) for pair in pairs)
        if "resolution" in settings:
            settings["resolution"] = read_number(settings["resolution"])
        return DataSet(images, labels, **settings)
    except (TypeError, ValueError):
        raise CoppiceError("compare_bad_data_set", given=" ".join(words)) from None


def _add_paths(
    parser: ArgumentParser, flag: str, help_text: str | None, required: bool = False
) -> None:
    parser.add_argument(
        flag, nargs="+", required=required, default=[], metavar="PATH", help=help_text
    )


def _add_image_metadata(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--bands",
        action="append",
        help="in file order, as in red,green,blue,nir; once, or once an image",
    )
    add("--crs", help="in place of the images' own, as in EPSG:32635")
    add("--nodata", type=float, metavar="VALUE", help="a further value that means no data")


def _add_vegetation_class(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--field", help="the field that holds each shape's class")
    add(
        "--vegetation",
        dest="label_values",
        metavar="VALUES",
        help="those that mean vegetation, separated by commas",
    )


# Stands and estimates


def add_stands_to_map(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stands", metavar="VECTOR", help="also write their hectares, as DIR/stand_table.*"
    )
    _add_option(parser, options_of(Stands)["radius"])


def add_estimates(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--estimate",
        action="append",
        nargs="+",
        default=[],
        metavar="PART",
        help="MAP POINTS [FIELD [CRS]]: add the accuracy of a layer; once for each layer",
    )


def read_estimates(args: Namespace) -> tuple[EstimateJob, ...]:
    if not all(2 <= len(words) <= 4 for words in args.estimate):
        detail = "--estimate takes MAP POINTS [FIELD [CRS]]"
        raise CoppiceError("usage", detail=detail, command="coppice report")
    return tuple(EstimateJob(*words) for words in args.estimate)
