"""One recall over HTTP, beside the same over gRPC: `python -m benchmarks.web`."""

import http.client
import json
import statistics
from collections.abc import Iterator

import numpy as np

from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import ProcessGroup, accepts, free_port
from hopfield_app.stack.stack import HOPFIELD, wait_until

from . import peers
from .engine import noisy_probes, random_patterns
from .service import TURNS, latencies, service, target
from .timing import Row


def rows(rng: np.random.Generator) -> Iterator[Row]:
    """Both sides go from an array to a parsed result, over a connection that is kept open."""
    patterns = random_patterns(rng, 1024, 100)
    probes, port = noisy_probes(rng, patterns, 500), free_port()
    with service(1) as (stack, client), ProcessGroup() as group:
        client.store("single", patterns)
        command = [*HOPFIELD, "web", "--http-port", str(port), "--target", target(stack)]
        web = group.spawn(command, env=plain_environment())
        wait_until(lambda: accepts(("127.0.0.1", port)), [web])
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def over_http(probe: peers.Spins) -> list[int]:
            body = json.dumps({"probes": [probe.tolist()]}).encode()
            connection.request("POST", "/v1/networks/single/recall", body)
            return json.loads(connection.getresponse().read())["results"][0]["state"]

        if over_http(probes[0]) != client.recall("single", probes[0]).state.tolist():
            raise AssertionError("HTTP: the states differ")
        ours, theirs = [], []
        for _ in range(TURNS):
            ours += latencies(over_http, probes)
            theirs += latencies(lambda probe: client.recall("single", probe), probes)
            # The server closes a connection that has been idle for some seconds.
            connection.close()
    medians = statistics.median(ours), statistics.median(theirs)
    yield Row("one recall over HTTP (1024, 100), median", "the same over gRPC", *medians, 0.5)


if __name__ == "__main__":
    for row in rows(np.random.default_rng()):
        print(row, flush=True)
