"""The scores as a page, and the curve as an SVG."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..contract.jobs.analysis import HIT, MISS, OUTCOME_COLOURS
from ..contract.messages.language import numeral, say
from ..outputs.charts import WIDTH, box, svg, text
from .document import PictureStore, Section, paragraph, section, table, write_page

_HEIGHT = 400
_LEFT, _TOP, _RIGHT, _BOTTOM = 64, 36, 700, 350
_MEASURES = ("precision", "recall", "f1", "f_beta", "iou")
_OUTCOMES = {
    "hit": "true_positives",
    "miss": "false_negatives",
    "false_alarm": "false_positives",
    "neither": "true_negatives",
}


def curve_chart(result: dict[str, Any]) -> str:
    def place(recall: float, precision: float) -> tuple[float, float]:
        x, y = _LEFT + recall * (_RIGHT - _LEFT), _BOTTOM - precision * (_BOTTOM - _TOP)
        return round(x, 1), round(y, 1)

    parts = [
        text(_LEFT - 30, 20, say("evaluation_precision"), "start"),
        text((_LEFT + _RIGHT) / 2, _HEIGHT - 10, say("evaluation_recall"), "middle"),
    ]
    for share in (step / 5 for step in range(6)):
        x, y = place(share, share)
        parts += [
            box(_LEFT, y, _RIGHT - _LEFT, 0.7, "#ccc"),
            box(x, _TOP, 0.7, _BOTTOM - _TOP, "#ccc"),
            text(_LEFT - 8, y + 4, numeral(share, "g"), "end"),
            text(x, _BOTTOM + 18, numeral(share, "g"), "middle"),
        ]
    points = [place(point["recall"], point["precision"]) for point in result["curve"]]
    line = " ".join(f"{x},{y}" for x, y in [(_LEFT, points[0][1]), *points])
    x, y = place(result["recall"], result["precision"])
    parts += [
        f'<polyline points="{line}" fill="none" stroke="{OUTCOME_COLOURS[HIT]}" stroke-width="2"/>',
        f'<circle cx="{x}" cy="{y}" r="5" fill="{OUTCOME_COLOURS[MISS]}"/>',
    ]
    return svg(parts, _HEIGHT)


def write_scores(path: Path, result: dict[str, Any], names: dict[str, str]) -> None:
    album = PictureStore(None)
    sections = [_scores(result), _ground(result)]
    if "curve" in result:
        caption = say(
            "evaluation_curve_caption",
            average=result["average_precision"],
            beta=result["beta"],
            best=result["best_f_beta"],
            threshold=result["best_threshold"],
        )
        picture = album.add_file(curve_chart(result).encode(), ".svg", WIDTH, _HEIGHT)
        chart = {"type": "chart", **picture, "caption": caption}
        sections.append(section(say("evaluation_curve"), [chart]))
    heading = {"title": say("evaluation_title"), "byline": say("evaluation_byline", **names)}
    write_page(path, {**heading, "sections": sections}, album)


def _scores(result: dict[str, Any]) -> Section:
    has_scale = result["scored_hectares"] is not None
    within = "evaluation_within_metres" if has_scale else "evaluation_within_pixels"
    ways = {
        "": say("evaluation_pixel"),
        "segment_": say("evaluation_segment"),
        "tolerant_": say(within, distance=result["tolerance"]),
    }
    header = [say(f"evaluation_{n}", beta=result["beta"]) for n in ("matching", *_MEASURES)]
    rows = [
        [name, *(numeral(result[way + n], ".3f") for n in _MEASURES)] for way, name in ways.items()
    ]
    overall = say("evaluation_overall", miou=result["miou"], accuracy=result["accuracy"])
    notes = [paragraph(overall), paragraph(say("evaluation_meaning"), "small")]
    return section(say("evaluation_scores"), [table(header, rows, range(1, 6)), *notes])


def _ground(result: dict[str, Any]) -> Section:
    header = [say(f"evaluation_{name}") for name in ("outcome", "pixels", "hectares")]
    rows = []
    for outcome, count in _OUTCOMES.items():
        area = result[f"{outcome}_hectares"]
        shown = (
            say("report_unknown")
            if area is None
            else numeral(area, ",.4f" if 0 < area < 0.01 else ",.2f")
        )
        rows.append([say(f"evaluation_{outcome}"), numeral(result[count], ","), shown])
    blocks = [table(header, rows, range(1, 3))]
    if left_out := result["not_assessed"]:
        blocks.append(paragraph(say("evaluation_not_assessed", count=left_out), "small"))
    return section(say("evaluation_ground"), blocks)
