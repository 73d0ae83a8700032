from tests.faults import chaos


def test_nothing_is_lost_in_a_short_run_of_faults():
    figures = chaos.run(faults=12, probes=5000, seed=2)
    assert figures["stores acknowledged"] > 0
    assert figures["jobs finished"] + figures["failed at the delivery cap"] >= figures["jobs accepted"] > 0
    assert all(figures[f"{kind} killed"] for kind in ("worker", "server", "Redis"))
