"""The service as a sampler for D-Wave's dimod. It needs the extra: pip install "hopfield-service[dimod]"."""

from typing import Any

import dimod
import numpy as np

from hopfield.client import Client
from hopfield.problems import Ising, Problem, Qubo
from hopfield.solving import SolveOptions
from hopfield.wire.packing import TERM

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
    terms = np.rec.fromarrays(couplings, dtype=TERM)
    if bqm.vartype is dimod.SPIN:
        return Ising(np.asarray(biases, np.float64), terms, float(offset))
    places = np.arange(len(variables))
    diagonal = np.rec.fromarrays([places, places, biases], dtype=TERM)
    return Qubo(np.concatenate([diagonal, terms]), float(offset))
