"""The product beside its peers, in one run on a fresh seed: `python -m benchmarks [PLOT]`."""

import itertools
import sys
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from . import catalogue_search, engine, service, solve, web
from .timing import TABLE_HEAD, Row


def plot(rows: Sequence[Row], path: str) -> None:
    figure = Figure(figsize=(9, 1 + 0.26 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = np.arange(len(rows))
    ratios = np.array([row.ratio for row in rows])
    colours = ["tab:blue" if row.ratio >= row.target else "tab:orange" for row in rows]
    axes.barh(places, ratios - 1, left=1, color=colours)
    axes.scatter(
        [row.target for row in rows], places, marker="|", color="black", s=150, label="target", zorder=3
    )
    for place, row in zip(places, rows, strict=True):
        axes.text(1.08 * max(row.ratio, row.target, 1), place, f"{row.ratio:.3g}×", va="center", fontsize=9)
    axes.set_yticks(places, [row.work for row in rows], fontsize=9)
    axes.set(xscale="log", xlim=(0.6, 2.5 * ratios.max()), ylim=(len(rows), -1), xlabel="their time ÷ ours")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    seed = np.random.SeedSequence().entropy
    print(f"seed {seed}\n\n{TABLE_HEAD}", flush=True)
    rng = np.random.default_rng(seed)
    rows = []
    for row in itertools.chain(
        engine.rows(rng), catalogue_search.rows(rng), service.rows(rng), web.rows(rng), solve.rows(rng)
    ):
        print(row, flush=True)
        rows.append(row)
    if len(sys.argv) > 1:
        plot(rows, sys.argv[1])


main()
