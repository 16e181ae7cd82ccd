"""The bundled models, and the choice behind "auto"."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..contract.card import Card
from ..contract.errors import CoppiceError
from ..contract.jobs import AUTO, PICTURE
from ..contract.messages import Message
from ..imagery.scenes import Scene
from .file import load_model
from .model import Model

_FOLDER = Path(__file__).resolve().parents[2] / "resources" / "models"
_LEEWAY = 1.25  # on a card's coarsest resolution


@functools.cache
def bundled() -> dict[str, Model]:
    return {path.stem: load_model(path) for path in sorted(_FOLDER.glob("*.onnx"))}


def named(name: str, classes: str | None = None) -> Model:
    """A bundled model by its name, or a model file by its path."""
    if name in bundled():
        return bundled()[name]
    if not Path(name).is_file():
        raise CoppiceError("unknown_model", name=name, choices=", ".join([AUTO, *bundled()]))
    return load_model(Path(name), classes)


def named_for_card(name: str, classes: str | None = None) -> Model:
    """As `named`, but only to read its card: its classes need not have been chosen yet."""
    try:
        return named(name, classes)
    except CoppiceError as error:
        if error.message.id not in ("choose_classes", "no_such_class", "every_class"):
            raise
    model = named(name, "0")
    card = model.card.with_text(description=Message("card_about_imported"))
    return replace(model, card=card, chosen=())


def choose(name: str, scenes: Sequence[Scene], classes: str | None = None) -> tuple[Model, Message]:
    """The model, and why. Refuses imagery of a kind on which it would be confidently wrong."""
    coarsest = max(scenes, key=lambda scene: scene.resolution)
    about = {"name": coarsest.name, "resolution": float(f"{coarsest.resolution:.3g}")}
    if name != AUTO:
        model, reason = named(name, classes), "chose_as_asked"
    else:
        model = bundled_for(scenes)
        reason = f"chose_{model.card.name}"
        if model.card.units == PICTURE and is_too_coarse(model.card, coarsest.resolution):
            raise CoppiceError("satellite_picture", **about)
    if classes and not model.classes:
        raise CoppiceError("model_has_no_classes", name=model.card.name)
    check_fit(model.card, scenes)
    if model.classes:
        reason = "chose_classes"
        about["classes"] = ", ".join(model.classes[n] or str(n) for n in model.chosen)
    return model, Message(reason, {**about, "model": model.card.name})


def bundled_for(scenes: Sequence[Scene]) -> Model:
    """The bundled model for this kind of imagery."""
    return named("aerial" if scenes[0].sheets[0].units == PICTURE else "satellite")


def check_fit(card: Card, scenes: Sequence[Scene]) -> None:
    """Refuse imagery whose units or bands the model can't take."""
    by_units = {sheet.units: sheet.name for scene in scenes for sheet in scene.sheets}
    if len(by_units) > 1:
        raise CoppiceError("mixed_imagery", **by_units)
    if card.units not in by_units:
        raise CoppiceError(f"model_needs_{card.units}", model=card.name, name=scenes[0].name)
    for scene in scenes:
        available = {*scene.roles, *card.optional_bands}
        if missing := [band for band in card.bands if band not in available]:
            bands = ", ".join(missing)
            raise CoppiceError("missing_bands", name=scene.name, model=card.name, bands=bands)


def is_too_coarse(card: Card, resolution: float) -> bool:
    return resolution > _LEEWAY * card.resolution[1]
