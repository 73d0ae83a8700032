"""A solve as Redis holds it: the objective as a version's arrays, and each search as a task."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.packing import row_bytes
from hopfield_core.annealing import Cooling, Findings, Objective, Search, SearchPlan
from hopfield_storage.networks.versions import Draft
from hopfield_storage.v1 import records_pb2 as records

PROGRESS_STEPS = 1000


def objective_draft(objective: Objective, name: str) -> Draft:
    """A version for no head to name. `name` is that of the network whose energy it is, or empty."""
    draft = Draft.replacing(None)
    draft.record.network.name = name
    for key, value in objective._asdict().items():
        draft.record.weights[key].CopyFrom(draft.array(_narrowed(np.atleast_1d(value))))
    return draft


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """In the smallest type that loses nothing, which for most problems saves over half of the memory."""
    for dtype in np.int8, np.int16, np.float32:
        with np.errstate(all="ignore"):
            if all(
                np.array_equal(part.astype(dtype), part)
                for part in np.array_split(values, len(values) // 2**20 + 1)
            ):
                return values.astype(dtype)
    return values


def read_objective(arrays: Mapping[str, NDArray[Any]]) -> Objective:
    return Objective(
        starts=arrays["starts"].astype(np.int64, copy=False),
        columns=arrays["columns"].astype(np.uint32, copy=False),
        weights=arrays["weights"].astype(np.float64, copy=False),
        biases=arrays["biases"].astype(np.float64, copy=False),
        offset=float(arrays["offset"][0]),
        off=float(arrays["off"][0]),
    )


def read_plan(task: records.SolveTask) -> SearchPlan:
    options = task.options
    return SearchPlan(
        time_limit=options.time_limit or None,
        runs=options.runs or None,
        sweeps=options.sweeps or None,
        temperatures=tuple(options.temperatures),
        target=task.sign * options.target if options.HasField("target") else None,
        seed=options.seed,
        keep=options.keep,
        searches=task.searches,
        mirrored=task.mirrored,
    )


def read_search(task: records.SolveTask) -> Search:
    search = Search(task.batch, task.findings.seconds, task.sweep_seconds, findings=_read_findings(task))
    if task.HasField("cooling"):
        each = task.cooling
        states = np.frombuffer(each.states, "<u4").copy()
        search.cooling = Cooling(states, each.key, each.length, each.began, each.position, each.sweeps)
    return search


def write_search(task: records.SolveTask, search: Search) -> None:
    plan = read_plan(task)
    task.batch, task.sweep_seconds, task.ended = search.batch, search.sweep_seconds, search.ended
    task.reached = plan.is_reached(search.findings.value)
    task.progress = int(PROGRESS_STEPS * search.progress(plan))
    task.findings.CopyFrom(_solution(task, search.findings, search.seconds))
    task.ClearField("cooling")
    if cooling := search.cooling:
        fields: dict[str, Any] = vars(cooling) | {"states": cooling.states.tobytes()}
        task.cooling.CopyFrom(records.Cooling(**fields))


def merged_solution(searches: Sequence[records.SolveTask]) -> pb.Solution:
    """What the searches have found between them, with its states packed."""
    findings = Findings.merged(map(_read_findings, searches), searches[0].options.keep)
    return _solution(searches[0], findings, max(each.findings.seconds for each in searches))


def _read_findings(task: records.SolveTask) -> Findings:
    found, size = task.findings, row_bytes(task.form.shape)
    packed = found.states.packed
    return Findings(
        best=[(task.sign * value, packed[k * size : (k + 1) * size]) for k, value in enumerate(found.values)],
        hits=found.hits,
        runs=found.runs,
        sweeps=found.sweeps,
        history=[
            (at, task.sign * value)
            for at, value in zip(found.history_seconds, found.history_values, strict=True)
        ],
    )


def _solution(task: records.SolveTask, findings: Findings, seconds: float) -> pb.Solution:
    packed = b"".join(state for _, state in findings.best)
    # Adding zero turns -0.0 into 0.0.
    return pb.Solution(
        states=pb.States(
            count=len(findings.best), shape=task.form.shape, spelling=task.form.spelling, packed=packed
        ),
        values=[task.sign * value + 0.0 for value, _ in findings.best],
        hits=findings.hits,
        runs=findings.runs,
        sweeps=findings.sweeps,
        temperatures=task.options.temperatures,
        seconds=seconds,
        history_seconds=[at for at, _ in findings.history],
        history_values=[task.sign * value + 0.0 for _, value in findings.history],
    )
