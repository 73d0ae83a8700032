"""Runs as film strips, each over its energy curve."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from hopfield import InvalidArgument, Result, Trace
from hopfield.wire.packing import Array
from hopfield_app.display.figures import ACCENT, FAINT, INK, Plot, aspect, caption, draw_state, figure, place
from hopfield_app.display.recalls import ending, shift_text, verdict
from hopfield_app.files.levels import Levels
from hopfield_app.wording import distance_text, energy_text

MOST_RUNS = 6
MOST_FRAMES = 8

# Inches.
FRAME, LEAST_STRIP, LEFT, RIGHT, HEAD, CURVE, FOOT = 1.15, 3.4, 0.95, 0.25, 0.8, 1.05, 0.6


@dataclass(frozen=True)
class TracedRun:
    name: str
    result: Result
    trace: Trace
    known: Array | None
    given_levels: Levels | None = None

    @property
    def levels(self) -> Levels | None:
        """None for a network of bits."""
        if self.result.above_noise is not None:
            return None
        return self.given_levels or Levels.for_drawing(self.trace.states[-1:])

    @property
    def mask(self) -> Array | None:
        """A shifted probe no longer lies under its mask."""
        return None if any(self.result.shift or ()) else self.known

    @property
    def steps(self) -> list[int]:
        """The iterations to draw: all of a short run, or else its start and its end."""
        steps = list(range(len(self.trace.states)))
        if len(steps) <= MOST_FRAMES:
            return steps
        last = min(MOST_FRAMES - 1, max(MOST_FRAMES // 2, (self.result.period or 0) + 1))
        return steps[: MOST_FRAMES - last] + steps[-last:]

    @property
    def frame_count(self) -> int:
        return len(self.steps) + (self.result.output is not None)

    @property
    def cycle_start(self) -> float:
        return self.result.iterations - self.result.period if self.result.period else math.inf


def traced_runs(
    results: Result | Sequence[Result],
    names: Sequence[str] | None,
    known: ArrayLike | None,
    levels: Levels | None,
) -> list[TracedRun]:
    """The first few runs."""
    runs = []
    for row, result in enumerate([results] if isinstance(results, Result) else results[:MOST_RUNS]):
        if result.trace is None:
            raise InvalidArgument("these results have no trace to draw: recall with trace=True")
        masks = None if known is None else np.reshape(known, (-1, *result.state.shape))
        mask = None if masks is None else masks[row % len(masks)]
        runs.append(TracedRun(names[row] if names else str(row + 1), result, result.trace, mask, levels))
    if not runs:
        raise InvalidArgument("there are no results to draw")
    return runs


def plot_runs(
    results: Result | Sequence[Result],
    *,
    names: Sequence[str] | None = None,
    known: ArrayLike | None = None,
    levels: Levels | None = None,
) -> Plot:
    """The first few traced runs, as film strips over their energy.

    `names` are the probes', and `known` is their masks, or one for all. Real values are shaded between
    `levels`, or else on the scale of each result.
    """
    runs = traced_runs(results, names, known, levels)
    frames = max(run.frame_count for run in runs)
    strip = max(LEAST_STRIP, frames * FRAME)
    frame_height = 0.9 * strip / frames * aspect(runs[0].result.state, runs[0].levels)
    width, height = LEFT + strip + RIGHT, HEAD + frame_height + 0.15 + CURVE + FOOT
    across = min(len(runs), 2 if frames <= 5 else 1)
    with figure(across * width, math.ceil(len(runs) / across) * height) as drawn:
        for index, run in enumerate(runs):
            left, top = index % across * width + LEFT, index // across * height
            draw_title(drawn, run, left, top, strip)
            _draw_strip(drawn, run, left, top + HEAD, strip / frames, frame_height)
            curve = place(drawn, left, top + HEAD + frame_height + 0.15, strip, CURVE)
            _draw_curve(curve, run, frames)
    return drawn


def draw_title(drawn: Figure, run: TracedRun, left: float, top: float, width: float) -> None:
    result, most = run.result, int(5 * width)
    title = caption(run.name, most) + (f" → {caption(found, most + 8)}" if (found := verdict(result)) else "")
    nearest = (
        f", distance {distance_text(result.nearest[0].distance)} to the nearest" if result.nearest else ""
    )
    shift = "" if result.shift is None else f", shift {shift_text(result.shift)}"
    axes = place(drawn, left, top + 0.1, width, 0.4)
    axes.set_axis_off()
    axes.text(0, 0.55, title, fontsize=11, fontweight="bold")
    axes.text(0, 0.1, ending(result) + nearest + shift, fontsize=8.5)


def _draw_strip(drawn: Figure, run: TracedRun, left: float, top: float, pitch: float, height: float) -> None:
    frames = [(run.trace.states[step], None if step else run.mask, step) for step in run.steps]
    for index, (state, known, step) in enumerate(frames):
        axes = place(drawn, left + (index + 0.05) * pitch, top, 0.9 * pitch, height)
        draw_state(axes, state, known, run.levels)
        cycling = step >= run.cycle_start
        name = f"{step:,}" if step else "probe"
        axes.set_title(f"{name} · cycle" if cycling else name, color=ACCENT if cycling else FAINT, pad=3)
    if run.result.output is not None:
        axes = place(drawn, left + (len(frames) + 0.05) * pitch, top, 0.9 * pitch, height)
        draw_state(axes, run.result.output, levels=run.levels and Levels.for_drawing(run.result.output[None]))
        axes.set_title("output", color=FAINT, pad=3)


def _draw_curve(axes: Axes, run: TracedRun, frames: int) -> None:
    energies, steps = run.trace.energies, run.steps
    axes.plot(energies, color=INK, linewidth=1.4)
    axes.scatter(
        steps, energies[steps], 18, [ACCENT if s >= run.cycle_start else INK for s in steps], zorder=3
    )
    if run.result.period:
        axes.axvspan(run.cycle_start, run.result.iterations, color=ACCENT, alpha=0.1, linewidth=0)
    if len(steps) == len(energies):
        # Each point stands under its frame.
        axes.set_xlim(-0.5, frames - 0.5)
        axes.set_xticks(steps)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("iteration")
    label_energy_axis(axes, energies)


def label_energy_axis(axes: Axes, energies: Array) -> None:
    if np.allclose(energies, energies[0], rtol=1e-5):
        axes.set_yticks(energies[:1])
        axes.set_ylim(energies[0] + np.array([-1, 1]) * max(1, abs(energies[0])))
    else:
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.margins(y=0.15)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda energy, _: energy_text(energy)))
    axes.set_ylabel("energy")
