"""The options that several kinds of job have. Each job gives its own default."""

from typing import Annotated, Optional

from ..options import Option, Source

AUTO = "auto"
DEVICES = (AUTO, "cpu", "cuda")
RESOLUTION_LIMITS = (0.0001, 10_000)  # metres a pixel
MINUTES_LIMITS = (0.05, 10_000)

Resolution = Annotated[
    Optional[float],
    Option(
        "Pixel size (m)",
        "Only for imagery with no georeference.",
        limits=RESOLUTION_LIMITS,
        advanced=True,
        metavar="METRES",
        cli_help="pixel size, where there is no georeference",
    ),
]
ResultFolder = Annotated[
    str,
    Option(
        "Result folder",
        "The output folder of a map. It is read as it now stands, with its review.",
        source=Source.FOLDER,
        positional=True,
        cli_help="a folder that coppice map wrote",
    ),
]
Seed = Annotated[
    int,
    Option(
        "Seed", "The same seed makes the same random choices.", limits=(0, 2**31), advanced=True
    ),
]
TrainingDevice = Annotated[
    str,
    Option(
        "Device",
        "cuda needs an NVIDIA card, and a PyTorch that was built for it.",
        choices=DEVICES,
        advanced=True,
    ),
]
Overwrite = Annotated[
    bool,
    Option(
        "Replace earlier files",
        "Without this, a file that already exists is refused.",
        advanced=True,
    ),
]

# Of a job's pages and charts. Every command has these two flags, and QGIS gives its own locale.
LanguageCode = Annotated[str, Option(changes_pixels=False)]
DecimalMark = Annotated[Optional[str], Option(changes_pixels=False)]  # None takes the language's


def output_file(
    label: str, help_text: str, *suffixes: str, metavar: Optional[str] = None, cli_help: str = ""
) -> Option:
    """The file that a job writes, which Processing calls OUTPUT."""
    return Option(
        label,
        help_text,
        source=Source.NEW_FILE,
        suffixes=suffixes,
        parameter="OUTPUT",
        metavar=metavar,
        cli_help=cli_help,
    )
