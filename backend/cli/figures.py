"""What the subcommands that read a result share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from ..contract.jobs import Forest, Permits, Stands
from ..contract.messages.language import say


def declare_result(parser: ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="a folder that coppice map wrote")
    add = parser.add_argument_group("count only the clearing inside forest").add_argument
    add("--forest", metavar="VECTOR", help="your own forest layer")
    add("--forest-cover", type=float, metavar="PERCENT", help="its least tree cover")
    add("--forest-width", type=float, metavar="METRES", help="its least width")
    add("--forest-area", type=float, metavar="HA", help="its least area")


def declare_out(parser: ArgumentParser, metavar: str, help_text: str) -> None:
    parser.add_argument("--out", required=True, metavar=metavar, help=help_text)
    parser.add_argument("--overwrite", action="store_true")


def declare_radius(parser: ArgumentParser) -> None:
    parser.add_argument("--radius", type=float, metavar="METRES", help="of plots that are points")


def declare_permit_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--start-field", metavar="NAME", help="holds a permit's first day; - for none")
    add("--end-field", metavar="NAME", help="holds its last day; - for none")
    add("--tolerance", type=float, metavar="METRES", help="outside a boundary (default: a pixel)")
    add("--cut-off", metavar="DATE", help="such as 2020-12-31, for the EU deforestation regulation")


def forest_of(options: Namespace) -> Forest:
    return Forest(options.forest, options.forest_cover, options.forest_width, options.forest_area)


def stands_of(options: Namespace) -> Stands | None:
    return Stands(options.stands, options.radius) if options.stands else None


def permits_of(options: Namespace) -> Permits | None:
    settings = options.start_field, options.end_field, options.tolerance
    return Permits(options.permits, *settings) if options.permits else None


def print_tally(layers: list[dict[str, Any]]) -> None:
    for layer in layers:
        parts = {name: layer[name] for name in ("accepted", "added", "unchecked", "rejected")}
        parts |= {
            f"dropped by the forest's {rule.removeprefix('min_')}": n
            for rule, n in layer["dropped"].items()
        }
        detail = ", ".join(f"{n:.2f} {name}" for name, n in parts.items() if n or "dropped" in name)
        period = " to ".join(layer["dates"])
        print(f"{layer['kind']:<11}{period:<26}{layer['hectares']:>12.2f} ha   {detail}".rstrip())


def print_files(result: dict[str, Any]) -> None:
    print(say("wrote_tables", **result))
