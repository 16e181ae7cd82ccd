"""What a model needs, where it came from and how well it does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Union

from .codec import encode
from .jobs import PICTURE, REFLECTANCE
from .messages import Message
from .messages.cards import TEMPLATES
from .messages.language import Language

FORMAT = 2  # the latest. Only a levelled model needs it, so that 0.2.0 still takes the others.

# Every side of a window is a multiple of this, so that a network can halve it five times.
STRIDE = 32
LARGEST_WINDOW = 4096

# Plain text is shown as it is, unless the card already has a message for it.
CardText = Union[Message, str]
# A card need not store a message that takes no arguments.
_FIXED_TEXT = {text: Message(key) for key, text in TEMPLATES.items() if "{" not in text}


@dataclass(frozen=True)
class Card:
    """Its text is English, so that the file reads the same for whoever gets it.

    Write that text through `with_text`, and show it through `translated`.
    """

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
    format: int = 1
    levelled: bool = False  # it wants the darkest plants of a scene brought to a standard colour
    messages: dict[str, Message] = field(default_factory=dict)  # by the English that each gives

    def __post_init__(self) -> None:
        finest, coarsest = self.resolution
        if self.units not in (PICTURE, REFLECTANCE) or not self.bands:
            raise ValueError("the card's units or bands are not valid")
        if not 0 < finest <= coarsest or self.min_pixels < 1:
            raise ValueError("the card's resolution or minimum patch is not valid")
        if self.window % STRIDE or not 0 <= 4 * self.margin <= self.window <= LARGEST_WINDOW:
            raise ValueError("the card's window or margin is not valid")

    def translated(self, language: Language) -> Card:
        """A copy to show. Text that has no message stays as it is."""

        def translate(text: str) -> str:
            message = self.messages.get(text) or _FIXED_TEXT.get(text)
            if message is None or not _gives(message, text):
                return text
            return language.say(message.id, message.args)

        return replace(
            self,
            description=translate(self.description),
            training_data=[translate(line) for line in self.training_data],
            licence=translate(self.licence),
            scores={translate(name): score for name, score in self.scores.items()},
            untested=translate(self.untested),
        )

    def with_text(
        self,
        description: CardText | None = None,
        training_data: Sequence[CardText] | None = None,
        licence: CardText | None = None,
        untested: CardText | None = None,
    ) -> Card:
        """A copy with the English of each text that is given, and its message beside it."""
        lines = self.training_data if training_data is None else training_data
        card = replace(
            self,
            description=self.description if description is None else str(description),
            training_data=[str(line) for line in lines],
            licence=self.licence if licence is None else str(licence),
            untested=self.untested if untested is None else str(untested),
        )
        given = description, *lines, licence, untested
        return card.with_messages(text for text in given if isinstance(text, Message))

    def with_messages(self, messages: Iterable[Message]) -> Card:
        """A copy that keeps, of these messages and its own, those whose English it holds."""
        known = self.messages | {str(message): message for message in messages}
        texts = self.description, *self.training_data, self.licence, *self.scores, self.untested
        return replace(self, messages={text: known[text] for text in texts if text in known})


def score_name(metric: str, ground: Message) -> Message:
    """The name of a score, from the id of its metric and the set on which it was measured."""
    return Message(metric, {"ground": encode(ground)})


def _gives(message: Message, english: str) -> bool:
    """A card may come from a newer Coppice or from a stranger, so its messages are checked."""
    try:
        return str(message) == english
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        return False
