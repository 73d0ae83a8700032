"""Solving, through both clients and on every set-up of Redis."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import hopfield
from hopfield import Ising, MaxCut, Qubo
from tests.rig import eventually


def all_states(size, off):
    return np.array(list(itertools.product([off, 1], repeat=size)))


def random_terms(rng, size, count, whole):
    """With repeats, both triangles and the diagonal."""
    weights = rng.integers(-9, 10, count) if whole else rng.normal(size=count)
    return [(*map(int, rng.integers(size, size=2)), weight) for weight in weights.tolist()]


def pair_sum(states, terms):
    return sum(weight * states[..., i] * states[..., j] for i, j, weight in terms)


def torus(side, rng):
    nodes = np.arange(side * side).reshape(side, side)
    ends = [np.column_stack([nodes.ravel(), np.roll(nodes, 1, axis).ravel()]) for axis in (0, 1)]
    return MaxCut(np.column_stack([np.vstack(ends), rng.choice([-1, 1], 2 * side * side)]))


def cut(problem, state):
    terms = problem.terms
    return terms["weight"][state[terms["first"]] != state[terms["second"]]].sum()


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("kind", ["cut", "qubo", "qubo, maximised", "ising"])
def test_a_solve_equals_brute_force(client, rng, kind, whole):
    size, terms, biases = 12, random_terms(rng, 12, 60, whole), rng.integers(-3, 4, 12)
    problem, value_of = {
        "cut": (
            MaxCut(terms, variables=size),
            lambda s: sum(w * (s[..., i] != s[..., j]) for i, j, w in terms),
        ),
        "qubo": (Qubo(terms, 2.5, variables=size), lambda x: pair_sum(x, terms) + 2.5),
        "qubo, maximised": (Qubo(terms, -7, True, variables=size), lambda x: pair_sum(x, terms) - 7),
        "ising": (Ising(biases, terms, offset=3), lambda s: s @ biases + pair_sum(s, terms) + 3),
    }[kind]
    values = value_of(all_states(size, 0 if "qubo" in kind else -1))
    solution = client.solve(problem, time_limit=0.05, keep=3)
    assert solution.value == pytest.approx(values.max() if problem.maximize else values.min(), abs=1e-12)
    assert solution.values == pytest.approx(value_of(solution.states), abs=0 if whole else 1e-12)
    assert len(np.unique(solution.states, axis=0)) == len(solution.states) <= 3
    assert 1 <= solution.hits <= solution.runs


def test_the_default_is_a_second_of_search(service):
    solution = service.client().solve(MaxCut({("a", "b"): 2, ("b", "c"): 3, ("c", "a"): 1}))
    assert (solution.value, solution.assignment) == (5, {"a": -1, "b": 1, "c": -1})
    assert solution.seconds > 0.9
    assert json.loads(json.dumps(solution.to_dict()))["state"] == [-1, 1, -1]


def test_a_solution_shows_how_the_best_value_improved(client, rng):
    problem = torus(40, rng)
    solution = client.solve(problem, runs=1000, sweeps=30)
    seconds, values = solution.history.T
    assert len(values) > 1
    assert (np.diff(values) > 0).all()
    assert (np.diff(seconds) >= 0).all()
    assert values[-1] == solution.value == cut(problem, solution.state)


def test_a_target_ends_a_call_or_a_job_early(client, rng):
    problem = torus(20, rng)
    target = client.solve(problem, runs=1, sweeps=10).value
    options = {"time_limit": 3600, "target": target}
    job = client.submit_solve(problem, **options)
    for solution in client.solve(problem, timeout=60, **options), job.result(timeout=60):
        assert solution.value >= target
    assert (job.status().progress, job.status().best_value) == (1, solution.value)


def test_a_job_gives_what_a_call_gives(client, rng):
    problem = Qubo({(f"x{i}", f"x{j}"): weight for i, j, weight in random_terms(rng, 60, 400, whole=False)})
    options = {"runs": 70, "sweeps": 5, "seed": 4, "keep": 20, "temperatures": (3, 0.5)}
    called, job = client.solve(problem, **options), client.submit_solve(problem, **options)
    assert (called.runs, called.sweeps, called.temperatures, len(called.states)) == (70, 5, (3, 0.5), 20)
    assert job.result().assignment == called.assignment
    assert np.array_equal(client.job(job.id).result().states, called.states)
    assert not np.array_equal(client.solve(problem, **options | {"seed": 5}).states, called.states)


def test_a_running_job_shows_its_best_value_and_can_be_cancelled(client, rng):
    job = client.submit_solve(torus(20, rng), time_limit=3600)
    eventually(lambda: job.status().best_value is not None)
    assert (job.status().state, job.status().best_value > 200) == ("running", True)
    assert job.cancel().state == "cancelled"
    with pytest.raises(hopfield.Conflict, match="cancelled"):
        job.result()


def test_many_solves_at_once_are_all_answered(service):
    client, problem = service.client(), hopfield.MaxCut([(0, 1), (1, 2), (2, 3), (3, 0)])
    with ThreadPoolExecutor(32) as threads:
        assert set(threads.map(lambda _: client.solve(problem, runs=4).value, range(96))) == {4}


def test_a_problem_of_many_messages(client, rng):
    problem = torus(200, rng)
    solution = client.solve(problem, runs=1, sweeps=20)
    assert solution.value == cut(problem, solution.state) > 25_000


@pytest.mark.parametrize("neurons", ["bipolar", "binary"])
def test_a_network_of_sparse_weights_is_solved_for_its_lowest_energy(client, name, rng, neurons):
    half = scipy.sparse.random(10, 10, 0.4, random_state=1, data_rvs=lambda count: rng.normal(size=count))
    client.set_weights(name, half + half.T, thresholds=rng.normal(size=10), neurons=neurons)
    assert np.array_equal(client.get_weights(name).matrix, (half + half.T).toarray())
    solution = client.solve(name, runs=64)
    assert solution.value == pytest.approx(client.energy_batch(name, all_states(10, 0)).min())
    assert solution.value == pytest.approx(client.energy(name, solution.state))


def test_the_lowest_state_of_a_hebb_network_is_a_pattern(client, name, rng):
    patterns = rng.random((3, 16, 16)) < 0.5
    client.store(name, patterns, rule="hebb")
    job = client.submit_solve(name, runs=32, sweeps=100)
    state = job.result().state
    assert (state.dtype, job.status().network) == (bool, name)
    assert any(np.array_equal(state, each) for each in (*patterns, *~patterns))


def test_networks_without_an_energy_to_minimise_are_refused(client, name):
    with pytest.raises(hopfield.NotFound):
        client.solve(name)
    client.set_weights(name, [[0, 1, 0], [1, 0, 2], [0, 3, 0]])
    with pytest.raises(hopfield.InvalidArgument, match=r"2.0 at \[1, 2\] but 3.0 at \[2, 1\]"):
        client.solve(name)
    client.store(f"{name}-dense", [[1, 0, 1]])
    with pytest.raises(hopfield.InvalidArgument, match="no weight matrix"):
        client.solve(f"{name}-dense")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_limit": 0}, "time_limit is 0"),
        ({"time_limit": float("nan")}, "time_limit is nan"),
        ({"time_limit": 1e9}, "past the limit"),
        ({"runs": 0}, "runs is 0"),
        ({"sweeps": 2.5}, "whole number"),
        ({"keep": 10**6}, "lower keep"),
        ({"target": float("nan")}, "target is nan"),
        ({"target": -float("inf")}, "target is -inf"),
        ({"temperatures": [1, -1]}, "0 or more"),
        ({"temperatures": [float("inf"), 1]}, "finite"),
    ],
)
def test_bad_options_are_refused(service, options, message):
    with pytest.raises(hopfield.HopfieldError, match=message):
        service.client().solve(MaxCut([(0, 1)]), **options)
