"""Plots of a network: its patterns, its weights, and its recall against damage. And a solve's progress."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from hopfield import Evaluation, InvalidArgument, Network, Rule, Similarity, Solution, Stored, Weights
from hopfield.wire.packing import Array
from hopfield_app.display.figures import ACCENT, FAINT, INK, Plot, aspect, caption, draw_state, figure, place
from hopfield_app.display.networks import strangers_text, summary
from hopfield_app.display.solutions import value_text
from hopfield_app.files.levels import Levels
from hopfield_app.wording import max_distance_text

MOST_PATTERNS = 60
MOST_WEIGHTS_ACROSS = 1024

# Inches.
CELL, PAGE, LEAST_PAGE, MARGIN, HEAD, LABEL = 1.1, 9.0, 5.5, 0.2, 0.5, 0.3


def plot_evaluation(evaluation: Evaluation) -> Plot:
    """Recall against noise and against erasure, each beside the optimum."""
    network = evaluation.network
    panels = [
        (
            "noise, as a share of the range" if evaluation.network.similarity else "neurons flipped",
            evaluation.recall,
            evaluation.optimum,
        ),
        ("neurons erased, in one block", evaluation.erased_recall, evaluation.erased_optimum),
    ]
    with figure(9.6, 4.5) as drawn:
        _draw_title(drawn, evaluation.network)
        for index, (damage, *curves) in enumerate(panels):
            shares, recall, optimum = np.array(sorted(zip(evaluation.noise, *curves, strict=True))).T
            axes = place(drawn, 0.8 + 4.65 * index, HEAD + 0.1, 3.85, 2.85)
            axes.plot(
                shares, recall, "o-", color=ACCENT, label=(network.similarity or network.rule_in_force).value
            )
            axes.plot(shares, optimum, ".--", color=INK, linewidth=1, label="optimum: the nearest pattern")
            axes.set(xlabel=damage, ylabel="probes recalled exactly", ylim=(-0.03, 1.03))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
            axes.grid(axis="y", color=FAINT, alpha=0.2)
            axes.legend(frameon=False)
        distance = evaluation.max_distance
        suggestion = "" if distance is None else f" Suggested max_distance: {max_distance_text(distance)}."
        drawn.text(MARGIN / drawn.get_figwidth(), 0.05, (strangers_text(evaluation) + suggestion).strip())
    return drawn


def plot_solution(solution: Solution, goal: str = "best value") -> Plot:
    """The best value over time. `goal` says what was sought, such as "largest cut"."""
    seconds, values = solution.history.T
    with figure(6.4, 4) as drawn:
        axes = place(drawn, 1.1, HEAD, 5, 2.9)
        axes.step([*seconds, solution.seconds], [*values, solution.value], where="post", color=ACCENT)
        axes.plot(seconds, values, "o", color=ACCENT, markersize=4)
        axes.set(xscale="log", xlabel="seconds", ylabel="best value so far")
        axes.set_title(f"The {goal} found: {value_text(solution.value)}", loc="left", fontweight="bold")
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        axes.grid(axis="y", color=FAINT, alpha=0.2)
    return drawn


def plot_patterns(stored: Stored) -> Plot:
    """The first patterns under their labels, each with its output below it."""
    if not (count := min(len(stored), MOST_PATTERNS)):
        raise InvalidArgument("there are no patterns to plot")
    sides = [side for side in (stored.patterns, stored.outputs) if side is not None]
    is_real, is_scaled = stored.network.similarity, stored.network.similarity == Similarity.SCALED
    levels = [Levels.for_drawing(side, by_neuron=is_scaled) if is_real else None for side in sides]
    across = min(count, int(PAGE / CELL) if count <= 40 else 10)
    cell = max(min(CELL, PAGE / across), min(2 * CELL, LEAST_PAGE / across))
    heights = [0.88 * cell * aspect(side[0], each) for side, each in zip(sides, levels, strict=True)]
    pitch = LABEL + sum(heights) + 0.1 * (len(sides) - 1)
    width = max(LEAST_PAGE, across * cell) + 2 * MARGIN
    with figure(width, HEAD + math.ceil(count / across) * pitch + MARGIN) as drawn:
        _draw_title(
            drawn, stored.network, f"; {count} of them" if count < stored.network.pattern_count else ""
        )
        for index in range(count):
            left, top = MARGIN + index % across * cell, HEAD + index // across * pitch + LABEL
            for side, height, each in zip(sides, heights, levels, strict=True):
                axes = place(drawn, left, top, 0.88 * cell, height)
                draw_state(axes, side[index], levels=each)
                if side is stored.patterns:
                    axes.set_title(caption(stored.labels[index], int(13 * cell)), pad=3)
                top += height + 0.1
    return drawn


def plot_weights(network: Network, weights: Weights) -> Plot:
    """The weight matrix; for pairs, one each way; for `dense`, the patterns."""
    if weights.rule == Rule.DENSE:
        panels = [(weights.matrix, "neuron", "pattern")]
    elif weights.backward is None:
        panels = [(weights.matrix, "from neuron", "into neuron")]
    else:
        panels = [
            (weights.matrix, "from input", "into output"),
            (weights.backward, "from output", "into input"),
        ]
    with figure(6.4 * len(panels), 5.6) as drawn:
        _draw_title(drawn, network)
        for index, (matrix, across, down) in enumerate(panels):
            axes = place(drawn, 6.4 * index + 0.8, HEAD + 0.1, 4.45, 4.45)
            _draw_matrix(axes, place(drawn, 6.4 * index + 5.4, HEAD + 0.1, 0.15, 4.45), matrix)
            axes.set(xlabel=across, ylabel=down)
    return drawn


def _draw_matrix(axes: Axes, scale: Axes, matrix: Array) -> None:
    rows, columns = matrix.shape
    sample = matrix[:: math.ceil(rows / MOST_WEIGHTS_ACROSS), :: math.ceil(columns / MOST_WEIGHTS_ACROSS)]
    # The scale is symmetric, so that a weight of zero is white.
    reach = np.abs(sample).max() or 1
    image = axes.imshow(
        sample,
        cmap="RdBu_r",
        vmin=-reach,
        vmax=reach,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, columns - 0.5, rows - 0.5, -0.5),
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    scale.figure.colorbar(image, cax=scale, label="weight")


def _draw_title(drawn: Figure, network: Network, remark: str = "") -> None:
    axes = place(drawn, MARGIN, 0.1, 1, 0.3)
    axes.set_axis_off()
    axes.text(
        0,
        0.2,
        caption(summary(network) + remark, int(11.5 * drawn.get_figwidth())),
        fontsize=10,
        fontweight="bold",
    )
