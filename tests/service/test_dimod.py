"""The dimod sampler, under dimod's own tests for samplers."""

import unittest

import dimod
import dimod.testing
import pytest

from hopfield.dimod import Sampler


class QuickSampler(Sampler):
    """dimod's tests give no options, so each of their calls would search for a second."""

    def __init__(self):
        """dimod makes its samplers before there is a service, so the client is given to the class later."""

    def sample(self, bqm, **parameters):
        return super().sample(bqm, **{"runs": 4, "sweeps": 10} | parameters)


@pytest.fixture(autouse=True, scope="module")
def _connect(service):
    QuickSampler._client = service.client()


@dimod.testing.load_sampler_bqm_tests(QuickSampler)
class TestDimodsOwn(unittest.TestCase):
    def test_the_interface(self):
        dimod.testing.assert_sampler_api(QuickSampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_the_best_sample_is_the_exact_solvers(service, vartype):
    model = dimod.generators.gnp_random_bqm(list("abcdefghijkl"), 0.6, vartype, random_state=1)
    model.add_linear_from(dict.fromkeys(model.variables, -1.5))
    samples = Sampler(service.client()).sample(model, num_reads=3, num_sweeps=50, runs=64)
    assert samples.first.sample == dimod.ExactSolver().sample(model).first.sample
    assert (samples.info["runs"], samples.info["sweeps"]) == (64, 50)


def test_an_option_for_another_sampler_is_a_warning():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        assert QuickSampler().sample_qubo({("a", "a"): -1}, chain_strength=2).first.energy == -1
