"""Score the satellite maps on real imagery, under default settings, as a Markdown table.

`python benchmarks/satellite.py DATA [--only TEXT] [--model FILE] [--ours-only] [--pictures DIR]`
"""

from __future__ import annotations

import argparse
import math
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller as case
from pathlib import Path

import rasterio
from bench import Refused
from contact_sheet import write_sheet
from maps import Coppice, Maps, Method, NotApplicable
from nrt_peer import MONITORS, Nrt
from rule import Rule
from satellite_cases import Cases, Score

from coppice.backend.contract.errors import CoppiceError
from coppice.backend.contract.jobs import AUTO
from coppice.backend.contract.kinds import CLEARING, REGROWTH

_NRT_PYTHON = Path(__file__).resolve().parents[1] / ".env/nrt/bin/python"
MOST_UNASSESSED = 0.05  # of the clear ground in leaf, in a row that passes


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    measure: Callable[[Cases], Score]
    least: float = -math.inf
    most: float = math.inf
    exactly: str = ""

    @property
    def target(self) -> str:
        least, most = (math.isfinite(bound) for bound in (self.least, self.most))
        if least and most:
            return f"{self.least:g} to {self.most:g}"
        return f"≥ {self.least:g}" if least else f"≤ {self.most:g}" if most else self.exactly

    def verdict(self, score: Score) -> str:
        if not self.target:
            return ""
        if isinstance(score.value, str):
            is_met = score.value == self.exactly
        else:
            is_met = self.least <= score.value <= self.most
        return "yes" if is_met and (score.unassessed or 0) <= MOST_UNASSESSED else "**no**"


def rows(side: int) -> list[Row]:
    quiet, cleared = "% of pairs with ≤ 1.5% cleared", "% cleared"
    iberia = [
        Row(f"Iberia {place}", cleared, case("quiet_series", f"test/iberia/{place}/*", 20), most=2)
        for place in ("1081-1721", "1977-1721", "2617-1465")
    ]
    clips = [
        Row(f"clip-felled, {form}", "share of unclipped", case("clip_felled", form), 0.9, 1.1)
        for form in ("clip", "cutline", "cutline_10m")
    ]
    return [
        Row("Meuse, 2017-07-07 to 2019-06-27", "F1", case("meuse_pair"), 0.92),
        Row("Meuse, 97 dates, ever cleared", "F1", case("meuse_series"), 0.92),
        Row("Meuse, 97 dates, dated within that pair", "F1", case("meuse_series", True)),
        Row("Meuse, its centre", "last standing", case("meuse_centre"), exactly="2019-03-29"),
        Row("Romania, 140 scenes, ever cleared", "ha", case("romania_ever_cleared"), most=22),
        Row("Romania, 140 scenes, 2019's gaps", "% found", case("romania_gaps_found"), 95),
        Row("Romania, 140 scenes, those dated right", "% found", case("romania_gaps_found", True)),
        Row("Romania, 140 scenes, layers", "count", case("romania_layers"), most=40),
        Row("Romania, 140 scenes, CPU time", "s", case("romania_cpu"), most=15),
        Row(
            "Romania, 2018-07-01 to leafless 2019-04-02",
            "ha cleared",
            case("leafless_april"),
            most=8,
        ),
        Row("Romania, clear pairs, June to October 2019", quiet, case("romanian_summer_pairs"), 95),
        Row("Belgium a, held out", quiet, case("belgian_pairs", "a"), 95),
        Row("Belgium b, trained on", quiet, case("belgian_pairs", "b"), 95),
        *iberia,
        Row("Pennsylvania, July to leafless November", cleared, case("pennsylvania"), most=2),
        Row("Pennsylvania, clear November", "% taken for cloud", case("november_cloud"), most=5),
        Row("Romania, 2017-07-01 and 07-06, each alone", "ha apart", case("days_apart"), most=2),
        Row("Finland, vegetation", "IoU", case("finland"), 0.91),
        Row("Slovenia, vegetation", "IoU", case("slovenia"), 0.91),
        Row("Para, vegetation", "IoU", case("para"), 0.95),
        Row("S2GLC, held out, vegetation", "IoU", case("s2glc"), 0.82),
        Row("Costa Rica, vegetation", "IoU", case("costa_rica")),
        Row("Cariboo, regrowth against lidar", "F1", case("cariboo")),
        Row("The sample's account, pixel by pixel", "ha out", case("account", "*.tif"), most=0),
        Row("The sample series' account", "ha out", case("account", "series/*.tif"), most=0),
        *clips,
        Row("burn-not-clearing", "% of the burn cleared", case("burn"), 75),
        Row("hls-cloud-missed, 06-08's cloud", "% masked", case("hls_cloud", 0), 95),
        Row("hls-cloud-missed, clear 06-13", "% masked", case("hls_cloud", 1), most=5),
        Row("PlanetScope, river", "% vegetation", case("planetscope", "river"), most=2),
        Row("PlanetScope, woods", "% vegetation", case("planetscope", "woods"), 75),
        Row("A scene of nothing but cloud", "% assessed", case("all_cloud"), most=1),
        Row("Rondonia's points", "F1", case("rondonia"), 0.795),
        Row("Romania, 2018 to 2019", "F1", case("romanian_gaps", CLEARING), 0.85),
        Row("Romania, reversed, regrowth", "F1", case("romanian_gaps", REGROWTH), 0.85),
        Row("Romania, felled from edge to edge", "share cleared", case("felled_whole"), 0.75),
        Row("Finland, harvested fields", "share cleared", case("harvest"), most=0.05),
        Row("Romania, weeds of 2020", "ha of regrowth", case("weeds"), most=0.5),
        Row("Romania, under cloud that SCL misses", "ha cleared", case("missed_cloud"), most=0.5),
        Row("Romania, at leaf-out", "% changed", case("leaf_out"), most=2),
        Row("Romania, shifted 2 px", "% changed", case("shifted"), most=0.2),
        Row("Sentinel-2 pair, CPU time", "times NDVI's", case("sentinel_cpu", side), most=4),
    ]


def peers_of(model: str, nrt_python: Path, scratch: Path) -> dict[str, Method]:
    monitors = {f"nrt {name}": Nrt(nrt_python, name, scratch, model) for name in MONITORS}
    return {"The rule": Rule(model), **monitors}


def measured(row: Row, cases: Cases) -> Score:
    try:
        return row.measure(cases)
    except NotApplicable:
        return Score("")
    except Refused as refusal:
        return Score("refused", note=refusal.reason)
    except CoppiceError as refusal:
        return Score("refused", note=str(refusal.message))


def figure(score: Score) -> str:
    if isinstance(score.value, str):
        return score.value
    return f"{score.value:.3f}" if 0 < score.value < 1 else f"{round(score.value, 2):g}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with train, test and products; cases is beside it")
    parser.add_argument("--only", action="append", help="the rows whose name holds this")
    parser.add_argument("--model", default=AUTO, help="a model file, in place of the bundled one")
    parser.add_argument("--ours-only", action="store_true", help="without the rule and nrt")
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="gets a contact sheet")
    parser.add_argument("--side", type=int, default=3072, help="of the timed Sentinel-2 pair")
    parser.add_argument("--nrt", type=Path, default=_NRT_PYTHON, help="a Python that has nrt")
    options = parser.parse_args()
    if not options.ours_only and not options.nrt.exists():
        parser.error("nrt is not set up: run `make .env/nrt/.ready`, or pass --ours-only")
    warnings.filterwarnings("ignore", "All-NaN|Mean of empty")  # the peers' hidden ground
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    wanted = [text.casefold() for text in options.only or [""]]
    chosen = [row for row in rows(options.side) if any(t in row.name.casefold() for t in wanted)]
    if not chosen:
        parser.error("no row's name holds that")

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours = Cases(options.data, scratch, Coppice(scratch, options.model))
        methods = {} if options.ours_only else peers_of(options.model, options.nrt, scratch)
        peers = {name: Cases(options.data, scratch, method) for name, method in methods.items()}
        titles = "Case", "Measure", "Target", "Coppice", "Not assessed", "Met", *peers, "Notes"
        print_row(*titles)
        print_row(*["---"] * len(titles))
        pictured: dict[str, Maps] = {}
        for row in chosen:
            score = measured(row, ours)
            unassessed = "" if score.unassessed is None else f"{score.unassessed:.1%}"
            own = figure(score), unassessed, row.verdict(score)
            others = [figure(measured(row, peer)) for peer in peers.values()]
            print_row(row.name, row.unit, row.target, *own, *others, score.note)
            if score.maps and not any(score.maps is shown for shown in pictured.values()):
                pictured[f"{row.name}: {figure(score)}"] = score.maps
        if options.pictures and pictured:
            write_sheet(pictured, options.pictures / "satellite.png")


if __name__ == "__main__":
    main()
