"""Networks of real-valued patterns, written the slow and obvious way."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax


@dataclass
class RealNetwork:
    patterns: np.ndarray
    similarity: str

    def weights(self, known):
        variances = self.patterns.var(axis=0)
        scale = (
            1 / np.where(variances > 0, variances, 1)
            if self.similarity == "scaled"
            else np.ones(len(variances))
        )
        return scale * (1 if known is None else known)

    def distances(self, state, known=None):
        x, w = self.patterns, self.weights(known)
        if self.similarity != "cosine":
            return np.sqrt(((x - state) ** 2 * w).sum(axis=1))
        lengths = np.sqrt((x * x * w).sum(axis=1) * (state * state * w).sum())
        return 1 - (x * state * w).sum(axis=1) / np.where(lengths > 0, lengths, np.inf)

    def similarities(self, state, known=None):
        if self.similarity == "dot":
            return self.patterns @ (state * self.weights(known))
        distances = self.distances(state, known)
        return 1 - distances if self.similarity == "cosine" else -0.5 * distances**2

    def energy(self, state, beta=None, known=None):
        similarities = self.similarities(state, known)
        energy = -similarities.max() if beta is None else -logsumexp(beta * similarities) / beta
        if self.similarity == "dot":
            energy += 0.5 * state @ state + 0.5 * (self.patterns**2).sum(axis=1).max()
            energy += 0 if beta is None else np.log(len(self.patterns)) / beta
        return energy

    def update(self, state, beta=None, known=None):
        similarities = self.similarities(state, known)
        if beta is None:
            return self.patterns[similarities.argmax()]
        shares = softmax(beta * similarities)
        if self.similarity == "cosine":
            shares = shares / np.linalg.norm(self.patterns, axis=1)
            shares /= shares.sum()
        return shares @ self.patterns

    def recall(self, probe, beta=None, known=None, max_iterations=100, tolerance=1e-6):
        """The states of the run, their energies, and whether it ended stable."""
        states = [probe if known is None else probe * known]
        energies = [self.energy(states[0], beta, known)]
        for iteration in range(max_iterations):
            compared = known if iteration == 0 or self.similarity == "cosine" else None
            target = self.update(states[-1], beta, compared)
            states.append(target if known is None else np.where(known, probe, target))
            energies.append(self.energy(states[-1], beta))
            is_whole = iteration or known is None or known.all()
            if not is_whole:
                energies[0] = energies[1]
            if is_whole and np.abs(states[-1] - states[-2]).max() <= tolerance:
                return states, energies, True
        return states, energies, False
