"""Runs the rows asked for, and prints each figure against its target."""
import argparse
import functools
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Callable, Iterator

from . import commands, real, replayed, saved, tenants
from .rig import Figure, Rig
from .shapes import SHAPES

REPLAYED = {row.__name__: row for row in (
    replayed.large, replayed.events, replayed.flood, replayed.idle, replayed.storm, replayed.stalled, replayed.root,
    replayed.logs, replayed.ui, replayed.churn, commands.explain, tenants.tenant, tenants.spread)}
OTHERS = {row.__name__: row for row in (
    real.sync, real.updates, real.namespaces, commands.file, commands.wait, saved.commands, saved.history,
    saved.unpacking)}
ROWS = [*OTHERS, "shapes", *REPLAYED]
SHAPE_ROWS = [f"shapes/{name}" for name in SHAPES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("hack/bench", description="Measures podstall. See docs/performance.md.")
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"{', '.join(ROWS)}; all by default. shapes/NAME is one of {', '.join(SHAPES)}")
    parser.add_argument("--scale", type=float, default=1, help="a fraction of the full size, such as 0.05")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - {*ROWS, *SHAPE_ROWS}:
        parser.error(f"no row is called {min(unknown)}: choose from {', '.join(ROWS)}")
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    return arguments


def figures_of(row: str, scale: float, rig: Callable[[], Rig]) -> Iterator[Figure]:
    """A wrong answer ends its row, and the others go on."""
    try:
        if row == "shapes":
            for each in SHAPE_ROWS:
                yield from figures_of(each, scale, rig)
        elif row in SHAPE_ROWS:
            yield from saved.shape(row.partition("/")[2], scale)
        else:
            yield from OTHERS[row](scale) if row in OTHERS else REPLAYED[row](rig(), scale)
    except AssertionError:
        traceback.print_exc()
        yield Figure(row, "failed", "the right answer", met=False)


def main() -> int:
    arguments = parse_arguments()
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, scale {arguments.scale:g}"
          + ("" if arguments.scale == 1 else " (the targets are meant for scale 1)"))
    missed = 0
    with tempfile.TemporaryDirectory(prefix="podstall-bench-") as folder:
        rig = functools.cache(lambda: Rig(Path(folder)))
        for row in arguments.rows or ROWS:
            print(f"\n{row}", flush=True)
            for figure in figures_of(row, arguments.scale, rig):
                verdict = "" if not figure.target else "met" if figure.met else "MISSED"
                print(f"  {figure.what:<52}{figure.value:>26}  {figure.target:<20}{verdict}".rstrip(), flush=True)
                missed += not figure.met
    return 1 if missed else 0


# A cluster has a session of its own, so only this program can take it down.
signal.signal(signal.SIGTERM, signal.default_int_handler)
sys.exit(main())
