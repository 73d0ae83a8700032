"""How results, evaluations and solutions draw themselves in Jupyter."""

import json
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from hopfield.markup import Html, captioned, curves, element, page, side_by_side, state_picture, table
from hopfield.wire.packing import Array

if TYPE_CHECKING:
    from hopfield.reports import Evaluation
    from hopfield.results import Batch, Result
    from hopfield.solving import Solution

MOST_FRAMES = 8
MOST_ROWS = 20
# Pixels.
PICTURE, THUMBNAIL = 112, 40


def result_html(result: "Result") -> str:
    period = f" with period {result.period}" if result.period else ""
    iterations = f"{result.iterations:,} iteration{'s' * (result.iterations != 1)}"
    facts = [f"{result.outcome}{period} after {iterations}", f"energy {result.energy + 0:.6g}"]
    if result.match:
        facts.append(f"match {result.match}")
    if result.shift:
        facts.append(f"shift {result.shift}")
    if result.ambiguous:
        facts.append("ambiguous")
    pictures = [captioned(_picture(result, state, PICTURE), caption) for caption, state in _frames(result)]
    if result.output is not None:
        pictures.append(captioned(_picture(result, result.output, PICTURE, result.output), "output"))
    details = []
    if result.trace:
        energies = result.trace.energies
        details.append(curves("energy", "iteration", np.arange(len(energies)), {"": energies}))
    if result.nearest:
        nearest = ((each.label, each.distance) for each in result.nearest[:MOST_ROWS])
        details.append(table(["nearest", "distance"], nearest))
    if result.metadata:
        details.append(
            table(
                ["metadata", ""],
                ((key, _json(each)) for key, each in list(result.metadata.items())[:MOST_ROWS]),
            )
        )
    title = ": ".join(filter(None, [result.familiarity, result.label])) or "result"
    return page(title, element("p", ", ".join(facts)), side_by_side(*pictures), side_by_side(*details))


def batch_html(batch: "Batch") -> str:
    if not len(batch):
        return page("no results")
    words = Counter(filter(None, [*batch.outcomes.tolist(), *batch.familiarities.tolist()]))
    tally = ", ".join(f"{count:,} {word}" for word, count in words.items())
    titles = ["", "state", "label", "familiarity", "outcome", "iterations", "energy", "nearest", "distance"]
    rows = []
    for index, result in enumerate(batch[:MOST_ROWS]):
        nearest = (result.nearest[0].label, result.nearest[0].distance) if result.nearest else (None, None)
        run = (result.outcome, result.iterations, result.energy)
        rows.append(
            (
                index,
                _picture(result, result.state, THUMBNAIL),
                result.label,
                result.familiarity,
                *run,
                *nearest,
            )
        )
    more = element("p", f"… and {len(batch) - MOST_ROWS:,} more") if len(batch) > MOST_ROWS else None
    return page(f"{len(batch):,} results: {tally}", table(titles, rows), more)


def evaluation_html(evaluation: "Evaluation") -> str:
    network, order = evaluation.network, np.argsort(evaluation.noise)
    damages = {
        "noise" if network.similarity else "flipped": (evaluation.recall, evaluation.optimum),
        "erased": (evaluation.erased_recall, evaluation.erased_optimum),
    }
    plots = (
        curves(
            "recalled exactly",
            damage,
            np.take(evaluation.noise, order),
            {"recall": np.take(recall, order), "optimum": np.take(optimum, order)},
            shares=True,
        )
        for damage, (recall, optimum) in damages.items()
    )
    remarks = []
    if evaluation.strangers_familiar is not None:
        remarks.append(f"{evaluation.strangers_familiar:.0%} of strangers pass as familiar.")
    if evaluation.max_distance is not None:
        remarks.append(f"Suggested max_distance: {evaluation.max_distance:.4g}.")
    if evaluation.suggestion:
        remarks.append(f"The rule is overloaded: try {evaluation.suggestion}.")
    couples = (
        table(
            [title, "", "distance"], ((each.first, each.second, each.distance) for each in found[:MOST_ROWS])
        )
        for title, found in (
            ("near-duplicates", evaluation.near_duplicates),
            ("conflicts", evaluation.conflicts),
        )
        if found
    )
    title = (
        f"{network.name}: {network.pattern_count:,} patterns, {network.similarity or network.rule_in_force}"
    )
    return page(
        title, side_by_side(*plots), *(element("p", each) for each in remarks), side_by_side(*couples)
    )


def solution_html(solution: "Solution") -> str:
    seconds, values = solution.history.T
    # The best value holds until the next one is found.
    times = np.append(seconds, solution.seconds).repeat(2)[1:-1]
    progress = curves("best value so far", "seconds", times.round(4), {"": values.repeat(2)})
    facts = f"{solution.hits:,} of {solution.runs:,} runs reached it, in {solution.seconds:.3g} s"
    parts = [captioned(state_picture(solution.state, PICTURE), "state"), progress]
    if solution.state.size <= MOST_ROWS:
        parts.append(table(["variable", "value"], solution.assignment.items()))
    return page(f"value {solution.value:,.15g}", element("p", facts), side_by_side(*parts))


def _frames(result: "Result") -> list[tuple[str, Array]]:
    """A traced run's start and end, or else the cycle, or else the last state."""
    if result.trace:
        steps = list(range(len(result.trace.states)))
        steps = steps if len(steps) <= MOST_FRAMES else steps[: MOST_FRAMES // 2] + steps[-MOST_FRAMES // 2 :]
        return [(f"{step:,}" if step else "probe", result.trace.states[step]) for step in steps]
    if result.cycle is not None:
        return [(f"cycle {step}", state) for step, state in enumerate(result.cycle[:MOST_FRAMES], 1)]
    return [("state", result.state)]


def _picture(result: "Result", state: Array, size: int, scale: Array | None = None) -> Html:
    """Real values are shaded as the last state is, since noise would stretch a probe's own scale."""
    is_real = result.above_noise is None
    return state_picture(state, size, (result.state if scale is None else scale) if is_real else None)


def _json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
