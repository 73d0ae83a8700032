"""Places 24 queens on a 24×24 board so that none attacks another.

python examples/queens.py
"""

import itertools

import hopfield
import hopfield_app

SIZE = 24
squares = list(itertools.product(range(SIZE), repeat=2))


def attack(a: tuple[int, int], b: tuple[int, int]) -> bool:
    down, across = a[0] - b[0], a[1] - b[1]
    return down == 0 or across == 0 or abs(down) == abs(across)


# A variable for each square. Each queen gains 1, and each attack costs more than that.
weights = {(square, square): -1 for square in squares}
weights |= {(a, b): 2 for a, b in itertools.combinations(squares, 2) if attack(a, b)}

with hopfield_app.local() as client:
    solution = client.solve(hopfield.Qubo(weights), target=-SIZE, time_limit=30)

queens = [square for square, taken in solution.assignment.items() if taken]
for row in range(SIZE):
    print(*("Q" if (row, column) in queens else "." for column in range(SIZE)))
attacks = sum(attack(a, b) for a, b in itertools.combinations(queens, 2))
print(f"{len(queens)} queens, {attacks} attacks")
