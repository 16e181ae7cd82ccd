"""Map vegetation for each date, and clearing and regrowth between dates."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..contract.jobs import CLOUD_TESTS, DEVICES, ENGINES, MapJob, Stands, StandsJob
from ..contract.messages.language import say
from .common import declare_dated_images, images_of, run_job
from .figures import declare_radius, print_files, stands_of


def declare(parser: ArgumentParser) -> None:
    declare_dated_images(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="DIR")
    add("--area", metavar="VECTOR", help="map only inside these polygons")
    add("--stands", metavar="VECTOR", help="also write their hectares, as DIR/stand_table.*")
    declare_radius(parser)
    add("--min-area", type=float, metavar="HA", help="smallest patch (default: a few pixels)")
    green_up = f"satellite gains sooner than this are green-up (default: {MapJob.green_up_years:g})"
    add("--green-up-years", type=float, metavar="YEARS", help=green_up)
    add("--years", metavar="FIRST-LAST", help="map only the clearest like scene of each year")
    add("--alpha", type=float, help="from 0.1, for fewer false alarms, to 10, to miss less")
    add("--precision", type=float, help="in place of --alpha: the share of alarms that are real")
    add("--recall", type=float, help="in place of --alpha: the share of clearing that is found")
    add("--beta", type=float, help="in place of --alpha: aim for the best F-beta")
    add(
        "--measured",
        type=float,
        nargs=2,
        metavar=("PRECISION", "RECALL"),
        help="yours at alpha 1, for those three to go by",
    )
    add("--clouds", choices=CLOUD_TESTS)
    add("--device", choices=DEVICES + ENGINES)
    add("--threads", type=int)
    add("--scheduler", metavar="ADDRESS", help="share the work among this Dask scheduler's workers")
    add("--overwrite", action="store_true", help="replace an earlier result in DIR")


def run(options: Namespace) -> None:
    if stands := stands_of(options):
        _check(stands)
    summary = run_job(MapJob, options, images=images_of(options.images, options))
    for layer in summary["layers"]:
        line = f"{layer['kind']:<11}{' to '.join(layer['dates']):<26}{layer['hectares']:>12.2f} ha"
        if layer["not_assessed_hectares"]:
            line += f"   ({layer['not_assessed_hectares']:.2f} ha not assessed)"
        print(line)
    for year in summary["series"]["years"] if summary["series"] else []:
        totals = (f"{kind} {hectares:.2f} ha" for kind, hectares in year.items() if kind != "year")
        print(f"{year['year']}: {', '.join(totals)}")
    if stands:
        out = str(Path(options.out, "stand_table.gpkg"))
        print_files(
            run_job(StandsJob, options, result=options.out, stands=stands, out=out, forest=None)
        )
    print(say("results_are_in", path=options.out))


def _check(stands: Stands) -> None:
    """Before mapping, which may take long."""
    from ..analysis.stands import open_stands  # slow to load, and not needed for --help
    from ..contract.settings import check_settings

    check_settings(stands)
    open_stands(stands)
