"""The table of stands, with their periods added up."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..analysis.patch_table import Patches
from ..analysis.stands import stand_table
from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.messages.language import say
from .document import Section, headings, paragraph, section, table
from .subject import Subject

# MERGED What the user calls each stand.

# In order of preference.
_NAMELIKE = r"(^|_)name?($|_)", r"stand|parcel|compart|plot|label", r"(^|_)(id|no|nr|code)($|_)"


def named(stands: Patches, field: str | None, source_name: str) -> Patches:
    """With `name` alone, which is empty where a stand has none."""
    if field and field not in stands.columns:
        fields = ", ".join(stands.columns)
        raise CoppiceError("no_such_field", name=source_name, field=field, fields=fields)
    field = field or _likeliest(stands)
    names = _texts(stands, field) if field else [""] * len(stands)
    return Patches(stands.outlines, {"name": np.array(names, object)})


def _likeliest(stands: Patches) -> str | None:
    """A field such as `stand_age` sounds right, but doesn't tell the stands apart."""
    telling = [f for f in stands.columns if len(set(_texts(stands, f))) > len(stands) / 2]
    worded = [f for f in telling if stands.columns[f].dtype == object]
    whole = [f for f in telling if stands.columns[f].dtype.kind in "iu"]
    likely = [f for pattern in _NAMELIKE for f in worded + whole if re.search(pattern, f, re.I)]
    return next(iter(likely + worded), None)


def _texts(stands: Patches, field: str) -> list[str]:
    return [
        "" if value is None or value != value else str(value)
        for value in stands.columns[field].tolist()
    ]


# MERGED The table of stands, with their periods added up.

MOST_LISTED = 1000  # about 25 pages
StandFigures = dict[str, Array]  # hectares [stands, periods], by their column's name


def measure(subject: Subject) -> StandFigures:
    if subject.stands is None:
        return {}
    columns = stand_table(subject.ledger, subject.stands, lambda _: subject.on_progress()).columns
    shape = len(subject.stands), len(subject.periods)
    names = ["stand", "vegetation", "cleared", "regrown", "green_up", "not_assessed"]
    figures = {n: columns[f"{n}_ha"].reshape(shape) for n in names if f"{n}_ha" in columns}
    if "green_up" in figures and not np.nansum(figures["green_up"]):
        del figures["green_up"]
    # Pixels' shares are summed in single precision, which leaves a trace of a stand unassessed.
    missed = figures["not_assessed"]
    missed[missed < subject.result.grid.hectares(0.01)] = 0
    return figures


def stand_list(subject: Subject, figures: StandFigures) -> Iterator[Section]:
    if subject.stands is None:
        return
    totals = {name: _over_periods(name, values) for name, values in figures.items()}
    # Where some must be left out, it is those with the least to report.
    weight = np.nan_to_num(totals.get("cleared", totals["vegetation"]))
    listed = np.sort(np.argsort(-weight, kind="stable")[:MOST_LISTED])
    names = subject.stands.columns["name"]
    rows = [
        [str(row + 1), names[row], *(subject.figure(values[row]) for values in totals.values())]
        for row in listed
    ]
    header = headings("number", "name", *totals)
    blocks = [paragraph(say("report_stands_key", date=subject.dates[-1]), "small")]
    if len(subject.periods) > 1:
        blocks.append(paragraph(say("report_stands_series"), "small"))
    if len(listed) < len(names):
        words = "report_stands_most_" + ("cleared" if "cleared" in totals else "vegetation")
        blocks.append(paragraph(say(words, shown=len(listed), count=len(names))))
    yield section(say("report_stands"), [*blocks, table(header, rows, range(2, len(header)))])


def _over_periods(name: str, values: Array) -> Array:
    if name in ("stand", "vegetation"):
        return values[:, -1]
    if name == "not_assessed":
        return np.asarray(values.max(1))
    return np.where(np.isnan(values).all(1), np.nan, np.nansum(values, 1))
