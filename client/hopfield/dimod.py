"""The service as a sampler for D-Wave's dimod. It needs the extra: pip install "hopfield-service[dimod]"."""

from typing import Any

import dimod
import numpy as np

from hopfield.client import Client
from hopfield.problems import Ising, Problem, Qubo
from hopfield.solving import SolveOptions
from hopfield.wire.packing import Array

# dimod's usual names for some of the options.
_ALIASES = {"num_reads": "keep", "num_sweeps": "sweeps"}


class Sampler(dimod.Sampler):  # type: ignore[misc]
    """Takes the options of `Client.solve`. `num_reads` stands for `keep`, and `num_sweeps` for `sweeps`.

    The samples are the best distinct states that were found, and not draws from a distribution.
    """

    def __init__(self, client: Client) -> None:
        self._client = client

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in (*SolveOptions.__annotations__, *_ALIASES, "timeout")}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(self, bqm: dimod.BinaryQuadraticModel, **parameters: Any) -> dimod.SampleSet:
        known = self.remove_unknown_kwargs(**parameters)
        options = {_ALIASES.get(name, name): value for name, value in known.items()}
        variables = list(bqm.variables)
        if not variables:
            return dimod.SampleSet.from_samples([], bqm.vartype, energy=[])
        solution = self._client.solve(_problem(bqm, variables), **options)
        info = {
            name: getattr(solution, name) for name in ("hits", "runs", "sweeps", "temperatures", "seconds")
        }
        return dimod.SampleSet.from_samples_bqm((solution.states, variables), bqm, info=info)


def _problem(bqm: dimod.BinaryQuadraticModel, variables: list[Any]) -> Problem:
    biases, couplings, offset = bqm.to_numpy_vectors(variables)
    biases, rows = np.asarray(biases, np.float64), _rows(*couplings)
    if bqm.vartype is dimod.SPIN:
        return Ising(biases, rows, float(offset))
    indices = np.arange(len(variables))
    return Qubo(np.vstack([_rows(indices, indices, biases), rows]), float(offset))


def _rows(first: Array, second: Array, weights: Array) -> Array:
    # Four terms that add nothing keep the rows from being taken for a 3×3 matrix.
    return np.vstack([np.column_stack([first, second, weights]).astype(np.float64), np.zeros((4, 3))])
