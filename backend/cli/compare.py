"""Compare models on your own labels. Ctrl+C keeps the models that are finished."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..contract.errors import CoppiceError
from ..contract.jobs import CATALOGUE, DEVICES, CompareJob, DataSet, Labels
from ..contract.messages.language import read_number, spoken
from .common import declare_imagery, images_of, run_job


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--images", nargs="+", required=True, metavar="PATH", help="rasters, products or folders")
    add("--labels", nargs="+", required=True, metavar="PATH", help="the nth is for the nth image")
    add("--test-images", nargs="+", default=[], metavar="PATH", help="in place of held-out places")
    add("--test-labels", nargs="+", default=[], metavar="PATH")
    add("--field", help="the field that holds each shape's class")
    add("--vegetation", metavar="VALUES", help="those that mean vegetation, separated by commas")
    declare_imagery(parser)
    add(
        "--models",
        nargs="+",
        default=CompareJob.models,
        metavar="MODEL",
        help=f"to train: {', '.join(CATALOGUE)}; to score as they are: aerial, satellite or a "
        f"model file (default: {' '.join(CompareJob.models)})",
    )
    add(
        "--transfer",
        nargs="+",
        action="append",
        default=[],
        metavar=("IMAGES LABELS", "KEY=VALUE"),
        help="another data set to score on, with any of resolution=, bands=, vegetation=, field= "
        "and name=; once for each set",
    )
    add("--classes", help="those that are vegetation, in model files made elsewhere")
    add("--minutes", type=float, help=f"for the whole run (default: {CompareJob.minutes:g})")
    add("--training-minutes", type=float, help="for each model (default: half, shared out)")
    add("--megapixels", type=float, help="the most test ground to score (default: by the minutes)")
    add("--no-robustness", dest="robustness", action="store_false", help="skip light and blur")
    add("--prompt", help=f"for models that take words (default: {CompareJob.prompt})")
    add("--accept-licence", action="store_true", help="of every restricted model that is listed")
    add("--weights", metavar="DIR", help="holds weights under each model's name, as in DIR/unet")
    add("--seed", type=int)
    add("--device", choices=DEVICES)
    add("--out", required=True, metavar="FOLDER")
    add("--overwrite", action="store_true", help="replace an earlier comparison")


def run(options: Namespace) -> None:
    def labels(sources: list[str]) -> tuple[Labels, ...]:
        return tuple(Labels(source, options.field, options.vegetation) for source in sources)

    images, count = images_of(options.images + options.test_images, options), len(options.images)
    result = run_job(
        CompareJob,
        options,
        images=images[:count],
        labels=labels(options.labels),
        test_images=images[count:],
        test_labels=labels(options.test_labels),
        models=tuple(options.models),
        transfer=tuple(map(_data_set, options.transfer)),
    )
    for row in result["models"]:
        if row["scores"]:
            print(f"{row['scores']['iou']:.3f}  {row['title']}")
    for message in (result["verdict"], *result["caveats"]):
        print(spoken().say(message["id"], message["args"]))
    print(result["page"])


def _data_set(words: list[str]) -> DataSet:
    try:
        images, labels, *rest = words
        settings: dict[str, Any] = dict(word.split("=", 1) for word in rest)
        if "resolution" in settings:
            settings["resolution"] = read_number(settings["resolution"])
        return DataSet(images, labels, **settings)
    except (TypeError, ValueError):
        raise CoppiceError("compare_bad_data_set", given=" ".join(words)) from None
