from tests.faults import chaos


def test_nothing_is_lost_in_a_short_run_of_faults():
    # Eight faults are one of every kind that a single Redis has. The others begin with a failover.
    results = chaos.run({"single": 8, "sentinel": 2, "cluster": 2, "one-address": 2}, seed=2, at_once=2)
    for figures in results.values():
        assert figures["Stores found afterwards"] == figures["Stores acknowledged"] > 20
        assert figures["Jobs finished"] == figures["Jobs accepted"] > 0
        assert figures["Probes checked"] > 0
    single = results.pop("single")
    assert all(single[f"{kind} killed"] for kind in ("Workers", "Servers", "Masters"))
    assert all(figures["Failovers, the replica cut off first"] for figures in results.values())
