"""The shortest round trip through ten cities, posed as Hopfield and Tank did in 1985.

python examples/tour.py
"""

import itertools
import math

import hopfield
import hopfield_app

# Places on a made-up map, in kilometres.
CITIES = {
    "A": (12, 80), "B": (71, 34), "C": (45, 95), "D": (30, 41), "E": (93, 72),
    "F": (8, 18), "G": (58, 63), "H": (49, 7), "I": (88, 11), "J": (27, 66),
}  # fmt: skip
STOPS = range(len(CITIES))


def distance(a: str, b: str) -> float:
    return math.dist(CITIES[a], CITIES[b])


# The variable (city, stop) is 1 if the tour is in that city at that stop.
terms = [
    ((a, stop), (b, (stop + 1) % len(STOPS)), distance(a, b))
    for a, b in itertools.permutations(CITIES, 2)
    for stop in STOPS
]

# Each city needs exactly one stop, and each stop one city: add penalty · (Σx - 1)² for each such group.
# Leaving a city out must cost more than it saves. A far higher penalty would only make the search harder.
penalty = max(itertools.starmap(distance, itertools.combinations(CITIES, 2)))
groups = [[(city, stop) for stop in STOPS] for city in CITIES]
groups += [[(city, stop) for city in CITIES] for stop in STOPS]
for group in groups:
    terms += [(x, x, -penalty) for x in group]
    terms += [(x, y, 2 * penalty) for x, y in itertools.combinations(group, 2)]

with hopfield_app.local() as client:
    solution = client.solve(hopfield.Qubo(terms, offset=penalty * len(groups)), runs=2000)

chosen = solution.assignment
assert all(sum(chosen[x] for x in group) == 1 for group in groups), "a constraint is broken"
tour = [city for stop in STOPS for city in CITIES if chosen[city, stop]]
length = sum(map(distance, tour, tour[1:] + tour[:1]))
assert math.isclose(length, solution.value)
print(" -> ".join([*tour, tour[0]]))
print(f"{len(set(tour))} cities in {length:.1f} km")
