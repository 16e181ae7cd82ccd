"""Score the bundled models for their cards, under default settings, each beside its baseline.

`python benchmarks/accuracy.py TEST_FOLDER [--only TEXT] [--device ENGINE] [--write-cards]`

The aerial baseline is a threshold on excess green, and the satellite one is `rule.py`.
`satellite.py` has these satellite cases and many more, with their targets.
"""

from __future__ import annotations

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import rasterio
from bench import Bench
from index_baseline import IndexBench
from maps import Coppice
from rule import Rule
from satellite_cases import Cases, Score

from coppice.backend.contract.codec import encode
from coppice.backend.contract.kinds import CLEARING, REGROWTH
from coppice.backend.contract.messages import Message
from coppice.backend.models.catalogue import named
from coppice.backend.models.model import Model

_MODELS = Path(__file__).resolve().parents[1] / "resources/models"
_TEST_SET = "test set "  # how the name of each of these scores starts, on a card


@dataclass(frozen=True)
class Case:
    model: str
    title: Message  # as the model's card names the score
    measure: Callable[[], float]

    @property
    def name(self) -> str:
        return str(self.title).removeprefix(_TEST_SET)


def cases(bench: Bench, satellite: Cases) -> Iterator[Case]:
    def case(model: str, score: str, test_set: Message, measure: Callable[[], float]) -> Case:
        return Case(model, Message(f"card_score_{score}", {"ground": encode(test_set)}), measure)

    for score, test_set, measure in _aerial(bench):
        yield case("aerial", score, test_set, measure)
    for score, test_set, scored in _satellite(satellite):
        yield case("satellite", score, test_set, lambda scored=scored: float(scored().value))


def _aerial(bench: Bench) -> Iterator[tuple[str, Message, Callable[[], float]]]:
    for place, resolution in {"drone": 0.1, "zijinshan/2022": 0.75, "zijinshan/2024": 0.75}.items():
        yield "vegetation_iou", _set(place), partial(bench.folder, place, resolution)
    yield "felled_trees_found", _set("riverside", "years", first=2016, last=2020), bench.riverside
    yield "false_change", _set("oak_savanna", "dry"), bench.oak_savanna
    for first, last in ((2022, 2023), (2023, 2024)):
        years = _set("zijinshan", "years", first=first, last=last)
        yield "false_change", years, partial(bench.zijinshan_change, first, last)


def _satellite(cases: Cases) -> Iterator[tuple[str, Message, Callable[[], Score]]]:
    clearing = partial(cases.romanian_gaps, CLEARING)
    regrowth = partial(cases.romanian_gaps, REGROWTH)

    yield "vegetation_iou", _set("finland", "month", month=10), cases.finland
    yield "vegetation_iou", _set("slovenia", "scene", scene=3), cases.slovenia
    yield "vegetation_iou", _set("para"), cases.para
    yield "clearing_f1", _set("meuse", "years", first=2017, last=2019), cases.meuse_pair
    yield "clearing_f1", _set("rondonia_2022"), cases.rondonia
    yield "clearing_f1", _set("romania", "years", first=2018, last=2019), clearing
    yield "regrowth_f1", _set("romania", "reversed"), regrowth
    yield "weeds", _set("romania", "years", first=2019, last=2020), cases.weeds
    yield "share_found", _set("romania", "felled"), cases.felled_whole
    yield "taken_for_clearing", _set("finland", "harvested"), cases.harvest
    yield "false_clearing", _set("romania", "cloud"), cases.missed_cloud
    yield "false_change", _set("romania", "leaf_out"), cases.leaf_out
    yield "false_change", _set("romania", "shifted"), cases.shifted


def _set(place: str, variant: str = "", **details: int) -> Message:
    message_id = f"card_set_test_{variant}" if variant else "card_set_test"
    return Message(message_id, {"place": place, **details})


def write_card(name: str, measured: list[tuple[Case, float]]) -> None:
    """Replaces the test sets' scores on a bundled model's card, and keeps its others."""
    model = named(name)
    tested = {str(case.title): round(score, 3) for case, score in measured}
    kept = {key: score for key, score in model.card.scores.items() if not key.startswith(_TEST_SET)}
    card = replace(model.card, scores=tested | kept)
    card = card.with_messages(case.title for case, _ in measured)
    Model(card, model.graph).save(_MODELS / f"{name}.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="the cases whose model or name holds this")
    parser.add_argument("--write-cards", action="store_true", help="save the scores in the models")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    measured: dict[str, list[tuple[Case, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch, data = Path(folder), options.data.absolute().parent
        bench = Bench(options.data, scratch)
        bench.device = options.device
        ours = cases(bench, Cases(data, scratch, Coppice(scratch, device=options.device)))
        baselines = cases(IndexBench(options.data, scratch), Cases(data, scratch, Rule()))
        for case, baseline in zip(ours, baselines, strict=True):
            if options.only not in case.model + case.name:
                continue
            score = case.measure()
            measured.setdefault(case.model, []).append((case, score))
            cells = case.model, case.name, f"{baseline.measure():.3f}", f"{score:.3f}"
            print(f"| {' | '.join(cells)} |", flush=True)
    if options.write_cards:
        for model, scores in measured.items():
            write_card(model, scores)


if __name__ == "__main__":
    main()
