"""Small inputs whose right results are known."""

import json
from pathlib import Path

import numpy as np
import pytest

import hopfield
from tests.samples import bits

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["cases"]


def text(state):
    return "".join(map(str, state))


def observe(client, name, case):
    network = dict(case["network"])
    seen = {}
    if "weights" in network:
        client.set_weights(name, network.pop("weights"), **network)
    else:
        stacks = {key: list(map(bits, network.pop(key))) for key in ("patterns", "outputs") if key in network}
        seen["unstable"] = len(client.store(name, **stacks, **network).unstable)
    seen["weights"] = client.get_weights(name).matrix.tolist()
    if "probe" in case:
        options = dict(case.get("options", {}))
        if "known" in options:
            options["known"] = bits(options["known"])
        result = client.recall(name, bits(case["probe"]), **options)
        seen |= vars(result) | {"state": text(result.state)}
        seen["output"] = None if result.output is None else text(result.output)
        seen["cycle"] = None if result.cycle is None else sorted(map(text, result.cycle))
    return seen


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_case(client, name, case):
    expected = dict(case["expect"])
    if "error" in expected:
        with pytest.raises(getattr(hopfield, expected["error"])):
            observe(client, name, case)
        return
    if "cycle" in expected:
        expected["cycle"] = sorted(expected["cycle"])
    seen = observe(client, name, case)
    assert {key: seen[key] for key in expected} == expected
    assert np.isfinite(seen["weights"]).all()
