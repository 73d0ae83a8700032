"""Runs as an animated GIF: each state beside its energy curve, flip by flip where the trace has the flips."""

import base64
import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image

from hopfield import Result
from hopfield.wire.packing import Array
from hopfield_app.display.figures import ACCENT, FAINT, Plot, aspect, draw_state, figure, place, shown_colours
from hopfield_app.display.film import TracedRun, draw_title, label_energy_axis, traced_runs
from hopfield_app.files.folders import StrPath
from hopfield_app.files.formats import ANIMATIONS
from hopfield_app.files.levels import Levels
from hopfield_app.files.writing import check_target, whole_file

MOST_FRAMES = 100

# Milliseconds. The first and the last frame are held.
WHOLE_RUN, SHORTEST_FRAME, LONGEST_FRAME, HOLD = 4000, 40, 500, 1200
# Inches.
STATE, CURVE, LEFT, GAP, RIGHT, HEAD, FOOT = 1.7, 2.4, 0.25, 0.95, 0.25, 0.7, 0.6


@dataclass(frozen=True, repr=False)
class Animation:
    gif: bytes

    def save(self, path: StrPath) -> None:
        check_target(Path(path), ANIMATIONS)
        with whole_file(Path(path)) as file:
            file.write(self.gif)

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}" alt="a recall">'


@dataclass(frozen=True)
class Moments:
    """The moments of a run that are drawn: how many flips, or else iterations, came before each."""

    run: TracedRun
    unit: str
    counts: Array
    energies: Array

    @classmethod
    def of(cls, run: TracedRun) -> "Moments":
        trace = run.trace
        if trace.flip_energies is None or trace.flip_counts is None or not len(trace.flip_energies):
            unit, counts, energies = "iteration", np.arange(len(trace.energies)), trace.energies
        else:
            unit, energies = "flip", np.append(trace.energies[0], trace.flip_energies)
            # Neurons that flip together share one energy, and the network was never in a state between.
            counts = np.union1d(
                np.flatnonzero(np.diff(energies[1:])) + 1, trace.flip_counts.cumsum(dtype=int)
            )
        counts = counts[np.linspace(0, len(counts) - 1, min(len(counts), MOST_FRAMES)).round().astype(int)]
        return cls(run, unit, counts, energies[counts])

    def state(self, moment: int) -> Array:
        trace, count = self.run.trace, self.counts[moment]
        if self.unit == "iteration" or trace.flips is None:
            return np.asarray(trace.states[count])
        probe = trace.states[0] > 0
        is_flipped = np.bincount(trace.flips[:count], minlength=probe.size) % 2 == 1
        return np.asarray(probe ^ is_flipped.reshape(probe.shape))


def animate_runs(
    results: Result | Sequence[Result],
    *,
    names: Sequence[str] | None = None,
    known: ArrayLike | None = None,
    levels: Levels | None = None,
) -> Animation:
    """The first few traced runs, side by side. It takes what `plot_runs` takes."""
    runs = list(map(Moments.of, traced_runs(results, names, known, levels)))
    first, *rest = frames = list(_frames(runs))
    pace = int(np.clip(WHOLE_RUN / len(frames), SHORTEST_FRAME, LONGEST_FRAME))
    durations = [HOLD if index in (0, len(rest)) else pace for index in range(len(frames))]
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return Animation(file.getvalue())


def _frames(runs: list[Moments]) -> Iterator[Image.Image]:
    """Only what moves is drawn again for each frame, which is many times quicker than drawing it all."""
    shape = aspect(runs[0].run.result.state, runs[0].run.levels)
    width, height = LEFT + STATE + GAP + CURVE + RIGHT, HEAD + STATE * max(shape, 0.7) + FOOT
    across = min(len(runs), 2)
    with figure(across * width, math.ceil(len(runs) / across) * height) as drawn:
        movers = [
            _draw_panel(
                drawn, each, index % across * width + LEFT, index // across * height, height - HEAD - FOOT
            )
            for index, each in enumerate(runs)
        ]
        canvas: Any = FigureCanvasAgg(drawn)
        canvas.draw()
        background = canvas.copy_from_bbox(drawn.bbox)
        for moment in range(max(len(each.counts) for each in runs)):
            canvas.restore_region(background)
            for each, move in zip(runs, movers, strict=True):
                for artist in move(min(moment, len(each.counts) - 1)):
                    drawn.draw_artist(artist)
            yield (
                Image.fromarray(np.asarray(canvas.buffer_rgba()))
                .convert("RGB")
                .quantize(dither=Image.Dither.NONE)
            )


def _draw_panel(
    drawn: Plot, moments: Moments, left: float, top: float, height: float
) -> Callable[[int], list[Artist]]:
    """Draws what stays. The function that it returns moves the rest to a moment, and lists it."""
    run = moments.run
    draw_title(drawn, run, left, top, STATE + GAP + CURVE)
    picture = place(drawn, left, top + HEAD, STATE, height)
    draw_state(picture, moments.state(0), levels=run.levels)
    counter = picture.text(0.5, -0.06, "", transform=picture.transAxes, ha="center", va="top", color=FAINT)
    curve = place(drawn, left + STATE + GAP, top + HEAD, CURVE, height)
    curve.plot(moments.counts, moments.energies, color=FAINT, linewidth=1, alpha=0.5)
    curve.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    curve.set_xlabel(moments.unit)
    label_energy_axis(curve, moments.energies)
    [past] = curve.plot([], [], "o-", color=ACCENT, markersize=5, markevery=[-1])
    moving: list[Artist] = [*picture.images, *picture.collections, *picture.spines.values(), counter, past]
    for artist in moving:
        artist.set_animated(True)

    def move(moment: int) -> list[Artist]:
        picture.images[0].set_data(
            shown_colours(moments.state(moment), None if moment else run.mask, run.levels)
        )
        counter.set_text(f"{moments.unit} {moments.counts[moment]:,}" if moment else "probe")
        past.set_data(moments.counts[: moment + 1], moments.energies[: moment + 1])
        return moving

    return move
