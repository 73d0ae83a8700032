"""Kernels are compiled in advance, for the types they get, and never loaded stale."""

import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

import hopfield_core as core
from hopfield_core.compiler import elementary, jit
from hopfield_core.engine import familiarity, nearest, settle

from .networks import ROOM, from_weights, random_spins, to_bits


def frozen(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def use_everything(rule, width, paired, present):
    rng, stop = np.random.default_rng(0), core.Stop()
    rows, numbers = present(to_bits(random_spins(rng, 5, width))), present(rng.normal(size=width))
    patterns = core.PatternSet(np.int32(width), rows[:3]).spliced(np.uint8(3), rows[3:])
    patterns.find(rows)
    outputs, weighted = patterns if paired else None, core.MODELS[rule].has_fields
    thresholds = numbers if weighted and not paired else None
    learnt = core.learn(
        rule, patterns, outputs, binary=True, thresholds=thresholds, max_bytes=ROOM, stop=stop
    )
    arrays = {name: present(array) for name, array in learnt.arrays.items()}
    memory = core.open_memory(learnt.rule, patterns, outputs, binary=True, arrays=arrays)

    memory.energy(rows, rows if paired and weighted else None, thresholds, stop)
    for part in core.plan_evaluation(width, 5, 1, 20, 1e-6):
        core.evaluate_slice(memory, part, noise=[0.4], probes=20, seed=0, shape=(width,), stop=stop)
    for options in (
        core.Options(
            known=rows, max_shift=np.uint32(1), shape=(np.uint32(4), width // 4), max_distance=np.uint32(3)
        ),
        core.Options("sync", np.uint32(5000), 2**64 - 1, known=rows, tolerance=1, reverse=paired, trace=True),
        core.Options(
            known=rows[:1], external_input=thresholds, gain=None if thresholds is None else 2, top=0
        ),
    ):
        memory.recall(rows, options, stop)
        memory.recall(rows[:1], options if len(options.known) == 1 else core.Options(), stop)


@pytest.mark.parametrize("present", [np.array, frozen])
def test_no_input_compiles_anything(present):
    def compiled():
        return [each.signatures for each in (settle.settle_all, nearest.rank_patterns, familiarity.judge_all)]

    before = compiled()
    for width in 20, 200:
        for rule, model in core.MODELS.items():
            for paired in {False, model.takes_pairs} if model.learns else ():
                use_everything(rule, width, paired, present)
    from_weights(np.eye(3)).recall(present(to_bits([1, 1, 1])), core.Options(), core.Stop())
    assert compiled() == before


@jit.compiled_methods
class Doubler(NamedTuple):
    factor: int

    def scaled(self, values):
        return 2 * self.factor * values[0]


@jit.compiled_methods
class Negator(NamedTuple):
    factor: int

    def scaled(self, values):
        return -self.factor * values[0]


def test_a_kernel_is_chosen_by_class_and_by_the_type_of_every_argument(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    scaled = jit.entry(lambda scaler, values: scaler.scaled(values))
    assert scaled(Doubler(1), np.array([1.5])) == 3
    assert scaled(Negator(1), np.array([1.5])) == -1.5
    assert scaled(Doubler(1), np.array([7])) == 14
    with pytest.raises(TypeError, match="already use a class called Doubler"):
        jit.compiled_methods(NamedTuple("Doubler", [("factor", int)]))


def test_the_cache_notices_a_change_in_another_file(tmp_path):
    package = shutil.copytree(
        Path(core.__file__).parent, tmp_path / "hopfield_core", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = """
import numpy
from hopfield_core.engine.pattern_index import enter_rows
from hopfield_core import PatternSet
slots = PatternSet(64, numpy.ones((1, 1), numpy.uint64)).index.slots
print(slots.argmax(), sum(enter_rows.stats.cache_hits.values()))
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
