"""Kernels are compiled in advance, for the types they get, and never loaded stale."""

import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import event

import hopfield_core as core
from hopfield_core.compiler import elementary, jit
from hopfield_core.rules import RULES

from .networks import ROOM, from_weights, random_spins, to_bits


def frozen(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def use_everything(rule, width, paired, present):
    rng, stop = np.random.default_rng(0), core.Stop()
    rows, numbers = present(to_bits(random_spins(rng, 5, width))), present(rng.normal(size=width))
    patterns = core.PatternSet(np.int32(width), rows[:3]).spliced(np.uint8(3), rows[3:])
    patterns.find(rows)
    outputs, weighted = patterns if paired else None, rule not in ("auto", "dense")
    thresholds = numbers if weighted and not paired else None
    learnt = core.learn(
        rule, patterns, outputs, binary=True, thresholds=thresholds, max_bytes=ROOM, stop=stop
    )
    arrays = {name: present(array) for name, array in learnt.arrays.items()}
    memory = core.open_memory(learnt.rule, patterns, outputs, binary=True, arrays=arrays)
    memory.weights(ROOM)
    memory.energy(rows, rows if paired and weighted else None, thresholds, stop)
    core.evaluate(memory, noise=[0.4], probes=20, seed=0, stop=stop)
    for options in (
        core.Options("sync", np.uint32(5000), 2**64 - 1, known=rows, tolerance=1, reverse=paired, trace=True),
        core.Options(
            known=rows[:1], external_input=thresholds, gain=None if thresholds is None else 2, top=0
        ),
    ):
        memory.recall(rows, options, stop)
        memory.recall(rows[:1], options if len(options.known) == 1 else core.Options(), stop)


@pytest.mark.parametrize("present", [np.array, frozen])
def test_no_input_compiles_anything_or_reaches_a_kernel_of_other_types(monkeypatch, present):
    unchecked = jit._Entry.__call__

    def checked(entry, *arguments):
        assert tuple(map(numba.typeof, arguments)) in entry.dispatcher.signatures
        return unchecked(entry, *arguments)

    monkeypatch.setattr(jit._Entry, "__call__", checked)
    with event.install_recorder("numba:compile") as compilations:
        for width in 20, 200:
            for rule in "auto", "dense", *RULES:
                for paired in {False, rule in core.PAIR_RULES}:
                    use_everything(rule, width, paired, present)
        from_weights(np.eye(3)).recall(present(to_bits([1, 1, 1])), core.Options(), core.Stop())
    assert not compilations.buffer


def test_the_cache_notices_a_change_in_another_file(tmp_path):
    package = shutil.copytree(
        Path(core.__file__).parent, tmp_path / "hopfield_core", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = """
import numpy, hopfield_core.engine.catalogue as catalogue
from hopfield_core import PatternSet
slots = PatternSet(64, numpy.ones((1, 1), numpy.uint64)).catalogue.slots
print(slots.argmax(), sum(catalogue.enter_rows.dispatcher.stats.cache_hits.values()))
"""

    def slot_and_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).split()

    slot, hits = slot_and_hits()
    assert (hits, slot_and_hits()) == (b"0", [slot, b"1"])
    words = package / "engine" / "words.py"
    words.write_text(words.read_text().replace("salt += GOLDEN", "salt -= GOLDEN"))
    assert slot_and_hits()[0] != slot
    assert len(list((tmp_path / "cache").rglob("*.nbc"))) == 1


def test_elementary_functions_are_good_to_a_few_last_bits():
    tanh, log = numba.njit(lambda x: elementary.tanh(x)), numba.njit(lambda x: elementary.log(x))
    for x in [*np.logspace(-300, 300, 601), *np.linspace(0.01, 30, 3000)]:
        assert tanh(-x) == -tanh(x) == pytest.approx(-math.tanh(x), rel=1e-15, abs=0)
        assert log(x) == pytest.approx(math.log(x), rel=1e-15, abs=0)
