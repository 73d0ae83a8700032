"""The problems that `solve` takes.

Couplings may be a square matrix, a matrix from scipy.sparse, a dictionary {(i, j): weight}, or rows
(i, j, weight). (i, j) and (j, i) add up, and so do repeats. In rows, numbers are indices from 0. Any other
hashable value, and any key of a dictionary, names a variable.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from hopfield import terms
from hopfield.arguments import flag, real
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.variables import find_variables, numbered
from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument
from hopfield.wire.packing import Array

Variables = int | Iterable[Hashable] | None
"""How many variables there are, or their names in order. Give it if some are in no term."""


class Problem:
    """What `MaxCut`, `Qubo` and `Ising` have in common. It holds a checked copy of what it was given."""

    kind: pb.ProblemKind.ValueType

    def __init__(self, variables: Sequence[Hashable], table: Array, offset: float, *, maximize: bool) -> None:
        if not variables:
            raise InvalidArgument("the problem has no variables: give at least one term")
        limits.TERMS.check(len(table))
        if not abs(offset) <= limits.MAGNITUDE:
            raise InvalidArgument(f"offset is {offset}: give a finite number, within {limits.MAGNITUDE:g}")
        self.variables = variables
        """In the order of a solution's `state`."""
        self.terms = table
        """Records of `first`, `second` and `weight`, which give variables by their places in `variables`."""
        self.offset = offset
        self.maximize = maximize

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.variables):,} variables, {len(self.terms):,} terms>"


class MaxCut(Problem):
    """Put each node on side -1 or +1, so that the edges between the sides weigh as much as they can.

    Rows (i, j) are edges of weight 1. A symmetric matrix holds each edge twice, and so doubles the value.
    """

    kind = pb.PROBLEM_KIND_MAX_CUT

    def __init__(self, edges: Any, *, variables: Variables = None) -> None:
        given = terms.couplings(edges, "edges", graph=True)
        found = find_variables(variables, [given])
        super().__init__(found, numbered(given, found), 0.0, maximize=True)


class Qubo(Problem):
    """Minimise xᵀQx + offset, where each x is 0 or 1."""

    kind = pb.PROBLEM_KIND_QUBO

    def __init__(
        self, Q: Any, offset: float = 0, maximize: bool = False, *, variables: Variables = None
    ) -> None:
        given = terms.couplings(Q, "Q")
        found = find_variables(variables, [given])
        super().__init__(
            found, numbered(given, found), real(offset, "offset"), maximize=flag(maximize, "maximize")
        )


class Ising(Problem):
    """Minimise Σ hᵢsᵢ + Σ Jᵢⱼsᵢsⱼ + offset, where each s is -1 or +1.

    `h` has a number for each variable, or is a dictionary of them, or None.
    """

    kind = pb.PROBLEM_KIND_ISING

    def __init__(self, h: Any, J: Any, offset: float = 0, *, variables: Variables = None) -> None:
        parts = terms.biases(h, "h"), terms.couplings(J, "J")
        found = find_variables(variables, parts)
        biases, couplings = (numbered(part, found) for part in parts)
        # s·s is 1, so J's diagonal is a constant.
        constant = couplings["first"] == couplings["second"]
        offset = real(offset, "offset") + float(couplings["weight"][constant].sum())
        table = np.concatenate([biases[biases["weight"] != 0], couplings[~constant]])
        super().__init__(found, table, offset, maximize=False)
