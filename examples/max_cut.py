"""Splits the nodes of a graph into two sides, with as many edges as possible between them.

python examples/max_cut.py
"""

import hopfield
import hopfield_app

# The Petersen graph: a pentagon, a pentagram, and five spokes between them.
edges = [
    edge
    for k in range(5)
    for edge in [
        (f"outer {k}", f"outer {(k + 1) % 5}"),
        (f"inner {k}", f"inner {(k + 2) % 5}"),
        (f"outer {k}", f"inner {k}"),
    ]
]

with hopfield_app.local() as client:
    solution = client.solve(hopfield.MaxCut(edges), time_limit=0.2)

side = solution.assignment
crossing = [(a, b) for a, b in edges if side[a] != side[b]]
assert len(crossing) == solution.value
print(f"{len(crossing)} of {len(edges)} edges are cut")
print("one side:", ", ".join(sorted(node for node in side if side[node] == 1)))
