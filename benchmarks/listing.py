"""How long `list_networks` takes as the networks multiply: `python -m benchmarks.listing`."""

import time

from benchmarks.service import service
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.redis import keys
from hopfield_storage.redis.checks import connect
from hopfield_storage.v1 import records_pb2 as records

COUNTS = (5_000, 20_000, 80_000)


def main() -> None:
    with service(1) as (stack, client), connect(stack.redis_url) as redis:
        client.store("0", [[1, 0]])
        first = NetworkStore(redis).current("0")
        [chunk] = first.chunks()
        [data] = NetworkStore(redis).read(first, [chunk])
        copy = records.Version.FromString(first.raw)
        for count in COUNTS:
            # Copying the keys is far quicker than that many stores.
            values = {}
            for name in map(str, range(count)):
                copy.network.name = name
                values |= {keys.head(name): copy.SerializeToString(), keys.chunk(name, chunk.id): data}
            redis.mset(values)
            began = time.perf_counter()
            listed = len(client.list_networks())
            print(f"{listed:8,} networks {time.perf_counter() - began:6.2f} s")


if __name__ == "__main__":
    main()
