"""English that files and jobs hold, and that is translated only as it is shown.

A model's card is stored in English, so that it reads the same for whoever gets the file.
"""

from __future__ import annotations

import re
from functools import cache
from string import Formatter
from typing import Any

# By the context that a translator sees. A field with a format spec is a number.
PHRASES = {
    "setting": (
        *("resolution", "min area", "green up years", "alpha", "precision", "recall", "beta"),
        *("threads", "minutes", "training minutes", "megapixels", "tau", "pseudo weight", "seed"),
        *("count", "min cover", "min width", "radius", "tolerance", "margin", "threshold", "scale"),
    ),
    "what labels teach": ("vegetation", "clearing"),
    "choice in a list": ("auto", "built-in", "small", "siamese"),
    "model's title": (
        *("Coppice's small network", "Random forest", "NDVI difference", "SegEarth-OV on CLIP"),
        *("NDVI threshold", "RVI threshold", "DINOv2 ViT-S, fine-tuned", "DINOv2 ViT-S, frozen"),
        *("DINOv2 ViT-L with registers, frozen", "DINOv3 ViT-S, frozen", "DINOv3 ViT-L, frozen"),
        *("quick training", "thorough training"),
    ),
    "card: description": (
        "Trees and shrubs in drone and aerial pictures of about 0.05 to 2 m a pixel.",
        "Forest in Sentinel-2, Landsat and PlanetScope reflectance.",
        "A segmenter made elsewhere.",
        "{description!t} Taken as vegetation: {classes}.",
        "Vegetation as the labels define it ({model!t}, seed {seed}).",
        'What {model!t} takes for "{prompt}".',
        "Clearing as the labels define it ({network!t} network, seed {seed}).",
        "{model}, fine-tuned on a review (seed {seed}).",
    ),
    "card: trained on": (
        "Ohio: USDA NAIP, with labels by yinx111 (2025)",
        "California: USDA NAIP, with points by Ventura et al. 2024 (CC BY 4.0), model-labelled",
        "NEON forest plots: NEON and Weecology (MIT), in part model-labelled",
        "Dubai: Humans in the Loop and MBRSC (reported CC0)",
        "Started from MobileNetV4 (timm, Apache-2.0); labels taught by DINOv2 (Meta, Apache-2.0)",
        "Rondonia points: Sanchez, Picoli, Simoes, Camara et al., INPE (MIT)",
        "Pantanal points: A. Sanchez (MIT)",
        "Kenya pixels: pyeo (GPL-3)",
        "Australia pixels: C. Bradley, with labels by N. Pucino (MIT)",
        "Dryland plots: Avoin (MIT), after Bastin et al. 2017",
        "World chips: IBM TerraMind examples (Apache-2.0), model-labelled",
        "British Columbia composites: PEOPLE-ER (Apache-2.0)",
        "Laos scene: Copernicus Sentinel data, through Major TOM and rico-hdl (MIT)",
        "{hectares:g} ha of labels on {count} tiles of {images}",
        "No labels, and {count} tiles of {images}",
        "{count} unlabelled tiles",
        "{count} of the labelled pixels",
        "Started from {weights}",
        "{weights}, by SegEarth-OV's method, against: {words}",
    ),
    "card: not tested on": (
        "Snow, tropical forest, plantations and orchards, black-and-white photographs.",
        "PlanetScope, mangroves, burnt forest, and dry woodland with an open canopy.",
        "Places, seasons and cameras unlike those that it was trained on.",
        "Everything: with no labels, it could not be scored.",
        "Everything: Coppice neither trained it nor scored it.",
        "Everything. It draws boxes, so its areas are coarse.",
    ),
    "card: licence": (
        "Its author's choice, within the terms of the imagery, labels and weights",
        "AGPL-3.0, and within the terms of the imagery and labels",
    ),
    "card: name of a score": (
        *("{ground!t}: vegetation IoU", "{ground!t}: clearing IoU", "{ground!t}: change F1"),
        *("{ground!t}: clearing F1", "{ground!t}: regrowth F1", "{ground!t}: false change, %"),
        *("{ground!t}: share of the felled trees found", "{ground!t}: share found"),
        *("{ground!t}: weeds reported as regrowth, ha", "{ground!t}: false clearing, ha"),
        *("{ground!t}: share taken for clearing", "unlabelled dates: IoU with the teacher"),
    ),
    "card: ground that was scored": (
        *("held-out places", "held-out points, composed", "held-out points, as measured"),
        *("{place}, held out", "{place}, held out and restyled", "{place}, held out and composed"),
        "{place}, held out, as wide forest and restyled",
        *("test set {place}", "test set {place} {first:g} to {last:g}"),
        *("test set {place}, green to dry", "test set {place} month {month}"),
        *("test set {place} scene {scene}", "test set {place} reversed, six years apart"),
        *("test set {place}, felled from edge to edge", "test set {place}, harvested fields"),
        *("test set {place} under missed cloud", "test set {place} at leaf-out"),
        "test set {place} shifted 2 px",
    ),
}
_LONGEST = 1000  # characters: a card from elsewhere may hold anything


def recognise(text: str) -> tuple[str, str, dict[str, Any]] | None:
    """The context and the phrase that `text` was made from, and what filled its fields."""
    for pattern, context, phrase in _patterns() if len(text) <= _LONGEST else ():
        if found := pattern.fullmatch(text):
            fields = found.groupdict().items()
            return context, phrase, {n: float(v) if f"{{{n}:" in phrase else v for n, v in fields}
    return None


@cache
def _patterns() -> list[tuple[re.Pattern[str], str, str]]:
    """Those that fit most narrowly come first: scores' names, and then by their own words."""
    listed = [(context, phrase) for context, phrases in PHRASES.items() for phrase in phrases]
    listed.sort(key=lambda p: (not p[1].startswith("{ground"), -len(re.sub("{.*?}", "", p[1]))))
    return [(re.compile(_pattern(phrase)), context, phrase) for context, phrase in listed]


def _pattern(phrase: str) -> str:
    parts = []
    for words, name, spec, _ in Formatter().parse(phrase):
        content = r"\d+(?:\.\d+)?(?:e[+-]\d+)?" if spec else ".+?"
        parts.append(re.escape(words) + (f"(?P<{name}>{content})" if name else ""))
    return "".join(parts)
