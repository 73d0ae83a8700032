"""The implementations that ours is measured against. Patterns and probes are arrays of -1/+1."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import dimod
import faiss
import hopfieldkit
import hopfieldnetwork
import numpy as np
from dwave.samplers import SteepestDescentSampler
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from .timing import best_time

Spins = NDArray[Any]
Singles = NDArray[np.float32]
Choice = tuple[list[Singles], int, int]
"""The matrices to multiply by, the rows in a batch, and the threads that share the batches."""

_SIGN_BIT = np.uint32(31)
_FLOAT32_TIE = 1e-5


def blas_kernel() -> str:
    """The library and CPU kernel behind NumPy's matrix products. A generic kernel would flatter us."""
    pools = ThreadpoolController().select(user_api="blas").info()
    pool = next((pool for pool in pools if "numpy" in pool["filepath"]), pools[0])
    return f"{pool['internal_api']} {pool.get('architecture', '')}".strip()


class NumpyPeer:
    """Synchronous recall with `hebb` or `generalized_inverse`, as an expert would write it in NumPy.

    It works on float32 batches that fit the cache, and drops the rows that have settled or swing between two
    states. `tune` picks the fastest of full and low-rank products, batch sizes and ways to use the cores.
    """

    def __init__(self, rule: str, patterns: Spins, cores: int = 1) -> None:
        x = patterns.astype(np.float64)
        left = x.T if rule == "hebb" else np.linalg.pinv(x)
        matrix = left @ x
        self._factors = [np.ascontiguousarray(factor, np.float32) for factor in (left, x)]
        self._matrix = [matrix.astype(np.float32)]
        # The diagonal stays in the products and moves to the other side of the comparison.
        self._diagonal = (matrix.diagonal() - (0 if rule == "hebb" else _FLOAT32_TIE)).astype(np.float32)
        self._cores = cores
        self._blas = ThreadpoolController()
        self._choice = (self._factors, 256, 1)

    def tune(self, probes: Spins) -> "NumpyPeer":
        width = probes.shape[1]
        # Beyond 1,024 neurons the full matrix is several times slower.
        forms = [self._factors, self._matrix] if width <= 1024 else [self._factors]
        sizes = [max(numbers // width, 1) for numbers in (2**15, 2**16, 2**17, 2**18, 2**20, 2**22)]
        sample = probes[: self._cores * 2**22 // width]
        finalists = [
            choice
            for form in forms
            for threads in {1, self._cores}
            for choice in self._ranked([(form, rows, threads) for rows in sizes], sample)[:2]
        ]
        self._choice = self._ranked(finalists, probes)[0]
        return self

    def _ranked(self, choices: list[Choice], probes: Spins) -> list[Choice]:
        return sorted(choices, key=lambda choice: best_time(partial(self._run, probes, *choice), seconds=0.2))

    def recall(self, probes: Spins) -> Singles:
        return self._run(probes, *self._choice)

    def _run(self, probes: Spins, form: list[Singles], rows: int, threads: int) -> Singles:
        results = np.empty(probes.shape, np.float32)

        def settle(start: int) -> None:
            self._settle(probes[start : start + rows], form, results[start : start + rows])

        with (
            self._blas.limit(limits=self._cores // threads, user_api="blas"),
            ThreadPoolExecutor(threads) as pool,
        ):
            list((map if threads == 1 else pool.map)(settle, range(0, len(probes), rows)))
        return results

    def _settle(
        self, probes: Spins, form: list[Singles], results: Singles, max_iterations: int = 100
    ) -> None:
        results[:] = probes
        states, active, last_flips = results, np.arange(len(results)), None
        for _ in range(max_iterations):
            margins = states @ form[0]
            if len(form) == 2:
                margins = margins @ form[1]
            margins *= states
            flips = margins < self._diagonal
            packed = np.packbits(flips, axis=1)
            moving = _any_set(packed)
            if moving.any():
                signs = states.view(np.uint32)
                signs ^= np.left_shift(flips, _SIGN_BIT, dtype=np.uint32)
            if last_flips is not None:  # the same flips twice lead back to the same state
                moving &= _any_set(packed ^ last_flips)
            if not moving.all():
                if states is not results:
                    results[active[~moving]] = states[~moving]
                states, active, packed = states[moving], active[moving], packed[moving]
            if not len(states):
                return
            last_flips = packed
        results[active] = states


def _any_set(packed: NDArray[np.uint8]) -> NDArray[np.bool_]:
    words = packed.view(np.uint64) if packed.shape[1] % 8 == 0 else packed
    return np.asarray(words.any(axis=1))


class FaissPeer:
    """The nearest stored pattern by exhaustive search, which is all that a dense network need find."""

    def __init__(self, patterns: Spins, cores: int = 1) -> None:
        self._patterns, self._cores = patterns, cores
        self._index = faiss.IndexBinaryFlat(patterns.shape[1])
        self._index.add(self.pack(patterns))

    @staticmethod
    def pack(rows: Spins) -> NDArray[np.uint8]:
        return np.packbits(rows > 0, axis=1, bitorder="little")

    def search(self, packed: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The distance to the nearest pattern of each packed probe, and its index."""
        faiss.omp_set_num_threads(self._cores)
        distances, indices = self._index.search(packed, 1)
        return distances[:, 0], indices[:, 0]

    def recall(self, probes: Spins) -> Spins:
        return self._patterns[self.search(self.pack(probes))[1]]


def exact_multi_hash(codes: NDArray[np.uint8], radius: int, flips: int) -> faiss.IndexBinaryMultiHash:
    """The fewest and longest hashes with which so many flips of each are sure to find all within `radius`."""
    width, hashes = 8 * codes.shape[1], radius // (flips + 1) + 1
    faiss.omp_set_num_threads(1)
    index = faiss.IndexBinaryMultiHash(width, hashes, width // hashes)
    index.nflip = flips
    index.add(codes)
    return index


class FlatPeer:
    """The three nearest real-valued patterns by exhaustive search, through BLAS or faiss's own loop."""

    def __init__(self, patterns: Singles, cores: int = 1) -> None:
        self._index, self._cores, self._blas_from = faiss.IndexFlatL2(patterns.shape[1]), cores, 0
        self._index.add(patterns)

    def tune(self, probes: Singles) -> "FlatPeer":
        def seconds(blas_from: int) -> float:
            self._blas_from = blas_from
            return best_time(partial(self.nearest, probes[:64]), seconds=0)

        self._blas_from = min((0, 2**30), key=seconds)
        return self

    def nearest(self, probes: Singles) -> NDArray[np.int64]:
        faiss.omp_set_num_threads(self._cores)
        faiss.cvar.distance_compute_blas_threshold = self._blas_from
        return np.asarray(self._index.search(probes, 3)[1])


Timed = Callable[[Spins], tuple[Spins, float]]
"""Recalls probes one neuron at a time with Hebb's weights; returns the states, and seconds per probe."""


def _probe_by_probe(recall: Callable[[Spins], Spins]) -> Timed:
    def run(probes: Spins) -> tuple[Spins, float]:
        states = np.empty_like(probes)

        def work() -> None:
            for row, probe in enumerate(probes):
                states[row] = recall(probe)

        return states, best_time(work, len(probes), seconds=0)

    return run


def hopfieldkit_peer(weights: NDArray[np.float64], order: str) -> Timed:
    network = hopfieldkit.HopfieldNetwork(len(weights))
    network.weights = weights
    return _probe_by_probe(partial(network.recall, order=order))


def hopfieldnetwork_peer(weights: NDArray[np.float64]) -> Timed:
    network = hopfieldnetwork.HopfieldNetwork(len(weights))
    network.w = weights

    def recall(probe: Spins) -> Spins:
        network.set_initial_neurons_state(probe.astype(np.float64))  # spares it a conversion per neuron
        network.update_neurons(0, "async", run_max=True)
        return np.asarray(network.S)

    return _probe_by_probe(recall)


def dwave_peer(weights: NDArray[np.float64]) -> Timed:
    """Steepest descent on a whole batch. Only the time inside its C++ solver counts."""
    model = dimod.BinaryQuadraticModel(np.zeros(len(weights)), -np.triu(weights), 0.0, "SPIN")

    def run(probes: Spins) -> tuple[Spins, float]:
        found = SteepestDescentSampler().sample(model, initial_states=(probes, range(len(weights))))
        states = found.record.sample[:, np.argsort(found.variables)]
        return states, found.info["timing"]["sampling_ns"] / 1e9 / len(probes)

    return run
