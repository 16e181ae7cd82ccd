"""What a model needs, where it came from and how well it does."""

from __future__ import annotations

from dataclasses import dataclass, field

from .jobs import PICTURE, REFLECTANCE

FORMAT = 1

# Every side of a window is a multiple of this, so that a network can halve it five times.
STRIDE = 32
LARGEST_WINDOW = 4096


@dataclass(frozen=True)
class Card:
    name: str
    description: str
    units: str
    bands: list[str]  # the network's input channels, in order
    optional_bands: list[str]
    resolution: list[float]  # metres a pixel: finer imagery is averaged down to the first
    window: int
    margin: int  # pixels on each side of a window that serve as context only
    min_pixels: int  # the default minimum patch
    sees_trees: bool  # whether its imagery tells young trees from weeds
    fixed_window: bool = False  # the network takes no smaller window than its own
    training_data: list[str] = field(default_factory=list)
    licence: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    trade_off: list[list[float]] = field(default_factory=list)  # alpha, precision and recall
    untested: str = ""
    format: int = FORMAT

    def __post_init__(self) -> None:
        finest, coarsest = self.resolution
        if self.units not in (PICTURE, REFLECTANCE) or not self.bands:
            raise ValueError("the card's units or bands are not valid")
        if not 0 < finest <= coarsest or self.min_pixels < 1:
            raise ValueError("the card's resolution or minimum patch is not valid")
        if self.window % STRIDE or not 0 <= 4 * self.margin <= self.window <= LARGEST_WINDOW:
            raise ValueError("the card's window or margin is not valid")
