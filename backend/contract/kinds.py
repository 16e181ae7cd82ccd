"""The kinds of layer that a result can hold. A kind's name is the message id of its title."""

from __future__ import annotations

from dataclasses import dataclass

VEGETATION, CLEARING, REGROWTH, GREEN_UP = "vegetation", "clearing", "regrowth", "green_up"


@dataclass(frozen=True)
class Timeline:
    """The raster that dates a kind of change over a series."""

    file: str
    ramp: tuple[str, str, str]  # from the first date to the last


@dataclass(frozen=True)
class Kind:
    name: str
    colour: str
    dtype: str = "uint8"
    nodata: float = 255
    opacity: int = 255
    is_change: bool = False  # it lies between two dates, and its patches can be reviewed
    date_fields: tuple[str, ...] = ()  # of a patch: last seen unchanged, and first seen changed
    timeline: Timeline | None = None
    column: str = ""  # of a change's hectares in the table of stands
    close_ups: int = 0  # how many of its largest patches the report pictures
    is_minor: bool = False  # the report leaves it out where there is none


_GAIN_FIELDS = ("last_seen_open", "first_seen_covered")

# In drawing order, from the top. The colours are Okabe and Ito's, and the ramps are ColorBrewer's
# OrRd and Blues. Both stay distinct under colour blindness.
KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            CLEARING,
            "#d55e00",
            is_change=True,
            date_fields=("last_seen_standing", "first_seen_cleared"),
            timeline=Timeline("when_cleared.tif", ("#fdd49e", "#fc8d59", "#b30000")),
            column="cleared",
            close_ups=6,
        ),
        Kind(
            REGROWTH,
            "#56b4e9",
            is_change=True,
            date_fields=_GAIN_FIELDS,
            timeline=Timeline("when_regrown.tif", ("#c6dbef", "#6baed6", "#08519c")),
            column="regrown",
            close_ups=3,
        ),
        Kind(
            GREEN_UP,
            "#f0e442",
            is_change=True,
            date_fields=_GAIN_FIELDS,
            column="green_up",
            is_minor=True,
        ),
        Kind(VEGETATION, "#009e73", opacity=110),  # the imagery shows through
    )
}
CHANGES = tuple(kind.name for kind in KINDS.values() if kind.is_change)
