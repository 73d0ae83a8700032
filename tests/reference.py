"""The models, written the slow and obvious way, as the oracle for the kernels and the service.

Patterns, probes and states are arrays of -1/+1, also for binary neurons.

    network = learn("hebb", patterns)          # or given(matrix), or learn(rule, inputs, outputs)
    run = network.recall(probe, update="sync")
    run.state, run.outcome, run.iterations, run.energy
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from tests.reference_verdicts import nearest, reached_under_mask

BETA = 32
RESOLUTION = 1e-9
CYCLE_LIMIT = 64


@dataclass
class Run:
    state: np.ndarray
    outcome: str
    iterations: int
    energy: float
    period: int
    cycle: list
    match: str | None
    index: int
    trace_states: list
    trace_energies: list
    output: np.ndarray | None = None
    activations: np.ndarray | None = None


def hebb(x):
    return without_diagonal(x.T @ x)


def storkey(patterns):
    n = patterns.shape[1]
    w = np.zeros((n, n))
    for x in patterns:
        h = (w @ x)[:, None] - w * x  # h[i, j] leaves out neurons i and j
        w = without_diagonal(w + (np.outer(x, x) - x[:, None] * h.T - h * x) / n)
    return w


def ridge(x):
    """The weights and the thresholds."""
    count, n = x.shape
    mean = x.mean(axis=0)
    scatter = (x - mean).T @ (x - mean)
    tries = []
    for k in range(12):
        q = scatter @ np.linalg.inv(scatter + 0.4 / 2**k * count * np.eye(n))
        w, theta = without_diagonal(q), q @ mean - mean
        tie = RESOLUTION * (math.sqrt(n) + np.abs(theta).max())
        tries.append((((x @ w - theta) * x <= tie).any(axis=1).sum(), w, theta))
    return min(tries, key=lambda each: each[0])[1:]


def pinv(x):
    return np.linalg.pinv(x, 1e-9)


def without_diagonal(matrix):
    return matrix - np.diag(np.diag(matrix))


def row_sum_bound(matrix):
    bound = np.abs(matrix).sum(axis=1).max()
    return 0.0 if (matrix == np.round(matrix)).all() and bound < 2**51 else bound


def learn(rule, patterns, outputs=None, *, binary=False, thresholds=None):
    """Any rule but `logistic`, which has no closed form: pass its weights to `given`."""
    x = np.asarray(patterns, float)
    n = x.shape[1]
    if rule in ("auto", "dense"):
        return Dense(x, None if outputs is None else np.asarray(outputs, float))
    shifted = binary and rule != "hebb"
    if outputs is not None:
        return learn_pairs(rule, x, np.asarray(outputs, float), binary, shifted, thresholds)
    theta, bound = np.zeros(n), math.sqrt(n)
    if rule in ("hebb", "storkey"):
        w = hebb(x) if rule == "hebb" else storkey(x)
        bound = row_sum_bound(w)
    elif rule == "ridge":
        w, theta = ridge(x)
    else:
        w = without_diagonal(pinv(x) @ x)
    if shifted:
        theta = (theta + w.sum(axis=1)) / 2
    theta = theta + (0 if thresholds is None else thresholds)
    return Weighted(rule, x, Feed(w, theta, bound, binary, shifted))


def learn_pairs(rule, x, y, binary, shifted, thresholds):
    def feed(source, target, extra):
        w = target.T @ source if rule == "hebb" else target.T @ pinv(source).T
        bound = 0.0 if rule == "hebb" else math.sqrt(w.shape[1]) * max(np.linalg.norm(w, axis=1).max(), 1)
        return Feed(w, extra + (w.sum(axis=1) / 2 if shifted else 0), bound, binary, shifted)

    p = x.shape[1]
    extra = np.zeros(p + y.shape[1]) if thresholds is None else np.asarray(thresholds, float)
    return Pairs(rule, x, y, feed(x, y, extra[p:]), feed(y, x, extra[:p]))


def given(matrix, thresholds=None, *, binary=False, shifted=False, patterns=None):
    w = np.asarray(matrix, float)
    theta = np.zeros(len(w)) if thresholds is None else np.asarray(thresholds, float)
    stored = np.zeros((0, len(w))) if patterns is None else np.asarray(patterns, float)
    return Weighted("given", stored, Feed(w, theta, row_sum_bound(w), binary, shifted))


@dataclass
class Feed:
    """Weights into a layer, and that layer's thresholds. A spin of 0 is an unknown neuron."""

    matrix: np.ndarray
    thresholds: np.ndarray
    bound: float
    binary: bool
    shifted: bool

    def values(self, spins):
        if not self.binary:
            return np.array(spins, float)
        return (spins + 1) / 2 if self.shifted else (spins > 0) * 1.0

    def grid(self, external=0):
        return RESOLUTION * (self.bound + np.abs(external - self.thresholds).max()) if self.bound else 0.0

    def fields(self, values, external=0):
        return self.matrix @ values + (external - self.thresholds)

    def signs(self, spins):
        fields = self.fields(self.values(spins))
        return np.sign(fields) * (np.abs(fields) > self.grid())

    def energy(self, source, target, external=0):
        return -0.5 * target @ self.matrix @ source + (self.thresholds - external) @ target

    def is_zero(self):
        return max(np.abs(self.matrix).max(), np.abs(self.thresholds).max()) <= self.grid()


def mix(value):
    value %= 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def shuffled(n, seed, iteration):
    stream, order = mix(mix(seed) + iteration) | 1, []
    for neuron in range(n):
        place = (mix(stream + (neuron + 1) * 0x9E3779B97F4A7C15) >> 24) * (neuron + 1) >> 40
        order.append(neuron)
        order[neuron], order[place] = order[place], neuron
    return order


def visiting_order(update, seed, iteration, fields, grid, candidates):
    if update == "strongest":
        strengths = np.rint(np.abs(fields) / grid) if grid else np.abs(fields)
        return sorted(candidates, key=lambda i: (-strengths[i], i))
    return shuffled(len(fields), seed, iteration) if update == "random" else range(len(fields))


def draws_on(saving, temperature, seed, iteration, draw):
    """On with probability 1 / (1 + exp(-saving / temperature))."""
    stream = mix(mix(2**64 - 1 - seed) + iteration)
    chance = ((mix(stream + (draw + 1) * 0x9E3779B97F4A7C15) >> 12) + 0.5) / 2**52
    return chance < expit(saving / temperature)


def temperature_at(temperature, iteration):
    if np.ndim(temperature):
        return temperature[iteration - 1] if iteration <= len(temperature) else 0
    return temperature or 0


def scheduled_iterations(temperature, max_iterations):
    return len(temperature) if np.ndim(temperature) else max_iterations if temperature else 0


def discrete_step(fields_of, grid, free, update, seed, temperature=None, span=2):
    """`span` is the difference between a neuron's two values."""

    def sample(spins, iteration):
        before, spins = spins, spins.copy()
        for i in (
            range(len(spins)) if update in ("sync", "sequential") else shuffled(len(spins), seed, iteration)
        ):
            saving = span * fields_of(before if update == "sync" else spins)[i]
            if free[i]:
                spins[i] = (
                    1 if draws_on(saving, temperature_at(temperature, iteration), seed, iteration, i) else -1
                )
        return spins, math.inf

    def step(spins, iteration):
        if temperature_at(temperature, iteration):
            return sample(spins, iteration)

        def wanted(i, fields):
            return np.sign(fields[i]) if free[i] and abs(fields[i]) > grid else spins[i]

        before, fields = spins, fields_of(spins)
        spins = spins.copy()
        wanting = [i for i in range(len(spins)) if wanted(i, fields) != spins[i]]
        for i in visiting_order(update, seed, iteration, fields, grid, wanting):
            if wanted(i, fields) != spins[i]:
                spins[i] = wanted(i, fields)
                fields = fields if update == "sync" else fields_of(spins)
        return spins, (spins != before).sum()

    return step


def settle(state, step, max_iterations, tolerance, deterministic, scheduled=0, graded=False):
    """All the states of a run, its outcome and its period. It outlasts the `scheduled` iterations."""
    states = [state]
    for iteration in range(1, max_iterations + 1):
        state, change = step(state, iteration)
        unknown = [] if graded else np.flatnonzero(state == 0)
        if len(unknown) and change == 0:
            state[unknown[0]] = -1
        repeats = [t for t, earlier in enumerate(states) if t >= scheduled and np.array_equal(earlier, state)]
        states.append(state)
        if iteration > scheduled and not len(unknown) and change <= tolerance:
            return states, "stable", 0
        if repeats and deterministic:
            return states, "oscillating", iteration - repeats[0]
    return states, "unstable", 0


def report(patterns, known, states, outcome, period, energy, middle=None):
    """`middle` is given for graded states: the value above which a neuron counts as on."""
    if middle is None:
        states[-1] = np.where(states[-1] > 0, 1.0, -1.0)  # neurons still unknown end off
    signs = [np.where(state[: patterns.shape[1]] > (middle or 0), 1, -1) for state in states]
    energies = [
        float(energy(state) if middle is None else energy(state, t)) for t, state in enumerate(states)
    ]
    equal = np.flatnonzero((patterns == signs[-1]).all(axis=1))
    index = int(equal[0]) if len(equal) else -1
    if known is not None:
        index = reached_under_mask(patterns, signs[-1], np.asarray(known, bool))
    is_inverse = (patterns == -signs[-1]).all(axis=1).any()
    match = "stored" if index >= 0 else "inverse" if is_inverse else "spurious" if len(patterns) else None
    cycle = signs[-1 - period : -1][:CYCLE_LIMIT]
    return Run(
        signs[-1], outcome, len(states) - 1, energies[-1], period, cycle, match, index, signs, energies
    )


def start(probe, known):
    """The first state, and which neurons may change."""
    probe = np.asarray(probe, float)
    if known is None:
        return probe, np.ones(len(probe), bool)
    return probe * np.asarray(known, bool), ~np.asarray(known, bool)


@dataclass
class Weighted:
    rule: str
    patterns: np.ndarray
    feed: Feed

    @property
    def matrix(self):
        return self.feed.matrix

    @property
    def thresholds(self):
        return self.feed.thresholds

    @property
    def unstable(self):
        feed = self.feed
        return [i for i, x in enumerate(self.patterns) if feed.is_zero() or (feed.signs(x) == -x).any()]

    def energy(self, state, external_input=None):
        values = self.feed.values(np.asarray(state))
        return self.feed.energy(values, values, 0 if external_input is None else np.asarray(external_input))

    def recall(
        self,
        probe,
        *,
        update="strongest",
        max_iterations=100,
        seed=0,
        known=None,
        external_input=None,
        tolerance=None,
        gain=None,
        temperature=None,
        start_values=None,
    ):
        feed, (spins, free) = self.feed, start(probe, known)
        external = 0 if external_input is None else np.asarray(external_input)
        if gain is None:
            step = discrete_step(
                lambda s: feed.fields(feed.values(s), external),
                feed.grid(external),
                free,
                update,
                seed,
                temperature,
                2 - feed.binary,
            )
            scheduled = scheduled_iterations(temperature, max_iterations)
            ending = settle(spins, step, max_iterations, tolerance or 0, update != "random", scheduled)
            return report(self.patterns, known, *ending, lambda s: self.energy(s, external))

        gains = np.atleast_1d(gain)

        def gain_at(iteration):
            return gains[np.clip(iteration - 1, 0, len(gains) - 1)]

        def step(before, iteration):
            values, fields = before.copy(), feed.fields(before, external)
            for i in visiting_order(update, seed, iteration, fields, feed.grid(external), range(len(free))):
                drive = (
                    gain_at(iteration) * (fields if update == "sync" else feed.fields(values, external))[i]
                )
                if free[i]:
                    values[i] = 1 / (1 + math.exp(min(-drive, 700))) if feed.binary else math.tanh(drive)
            return values, np.abs(values - before).max()

        def energy(s, iteration):
            integrals = x_log_x(s) + x_log_x(1 - s) if feed.binary else (x_log_x(1 + s) + x_log_x(1 - s)) / 2
            return feed.energy(s, s, external) + integrals.sum() / gain_at(iteration)

        tolerance = 1e-6 if tolerance is None else tolerance
        first = (
            feed.values(spins) if start_values is None else np.where(spins, start_values, feed.values(spins))
        )
        ending = settle(
            first, step, max_iterations, tolerance, update != "random", len(gains) - 1, graded=True
        )
        run = report(self.patterns, known, *ending, energy, middle=0.5 * feed.binary)
        run.activations = ending[0][-1]
        return run


def x_log_x(x):
    return x * np.log(np.where(x > 0, x, 1))


@dataclass
class Pairs:
    rule: str
    patterns: np.ndarray
    outputs: np.ndarray
    forward: Feed
    backward: Feed

    @property
    def matrix(self):
        return self.forward.matrix

    @property
    def thresholds(self):
        return np.concatenate([self.backward.thresholds, self.forward.thresholds])

    @property
    def unstable(self):
        collapsed = self.forward.is_zero() and self.backward.is_zero()
        return [
            i
            for i, (x, y) in enumerate(zip(self.patterns, self.outputs, strict=True))
            if collapsed or (self.forward.signs(x) == -y).any() or (self.backward.signs(y) == -x).any()
        ]

    def energy(self, state, output):
        x, y = self.forward.values(np.asarray(state)), self.forward.values(np.asarray(output))
        return self.forward.energy(x, y) + self.backward.energy(y, x)

    def recall(
        self,
        probe,
        *,
        update="sync",
        max_iterations=100,
        seed=0,
        known=None,
        tolerance=0,
        reverse=False,
        temperature=None,
    ):
        if reverse:
            mirrored = Pairs(self.rule, self.outputs, self.patterns, self.backward, self.forward)
            return mirrored.recall(
                probe,
                max_iterations=max_iterations,
                seed=seed,
                known=known,
                tolerance=tolerance,
                temperature=temperature,
            )
        (spins, free), p = start(probe, known), len(probe)

        def signs(feed, source, iteration, first_draw):
            if not (heat := temperature_at(temperature, iteration)):
                return feed.signs(source)
            savings = enumerate((2 - feed.binary) * feed.fields(feed.values(source)), first_draw)
            return np.array([1 if draws_on(each, heat, seed, iteration, i) else -1 for i, each in savings])

        def step(state, iteration):
            x, y = state[:p], state[p:]
            y = np.where(wanted := signs(self.forward, x, iteration, p), wanted, y)
            x = np.where((wanted := signs(self.backward, y, iteration, 0)) * free, wanted, x)
            return np.concatenate([x, y]), (np.concatenate([x, y]) != state).sum()

        first = np.concatenate([spins, -np.ones(self.outputs.shape[1])])
        ending = settle(
            first,
            step,
            max_iterations,
            tolerance or 0,
            True,
            scheduled_iterations(temperature, max_iterations),
        )
        run = report(self.patterns, known, *ending, lambda state: self.energy(state[:p], state[p:]))
        run.output = ending[0][-1][p:].astype(int)
        return run


@dataclass
class Dense:
    patterns: np.ndarray
    outputs: np.ndarray | None
    rule: str = "dense"
    distinct: np.ndarray = field(init=False)

    def __post_init__(self):
        self.distinct = np.unique(self.patterns, axis=0)

    @property
    def unstable(self):
        return [i for i, x in enumerate(self.patterns) if (self.patterns[:i] == x).all(axis=1).any()]

    def energy(self, state):
        return -np.logaddexp.reduce(BETA * self.distinct @ state) / BETA

    def fields(self, state):
        others = (self.distinct @ state)[:, None] - self.distinct * state
        on, off = (np.logaddexp.reduce(BETA * (others + spin * self.distinct), axis=0) for spin in (1, -1))
        return (on - off) / BETA / 2

    def recall(
        self,
        probe,
        *,
        update="strongest",
        max_iterations=100,
        seed=0,
        known=None,
        tolerance=0,
        reverse=False,
        temperature=None,
    ):
        network = Dense(self.outputs, self.patterns) if reverse else self
        spins, free = start(probe, known)
        step = discrete_step(network.fields, RESOLUTION, free, update, seed, temperature)
        scheduled = scheduled_iterations(temperature, max_iterations)
        ending = settle(spins, step, max_iterations, tolerance or 0, update != "random", scheduled)
        run = report(network.patterns, known, *ending, network.energy)
        if network.outputs is not None:
            run.output = network.outputs[
                run.index if run.index >= 0 else nearest(network.patterns, run.state, 1)[0][0]
            ].astype(int)
        return run
