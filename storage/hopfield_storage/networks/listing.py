"""Lists the networks in order of name, a page at a time.

Finding the names takes a scan of all of Redis's keys. A listing makes that scan once on each server that
it meets, and its later pages reuse the names. There is no index, so none can disagree with the networks.
"""

import re
import threading
import time
from bisect import bisect_right
from functools import lru_cache

from hopfield_storage.networks.versions import Version, new_id, read_version
from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis, translated

KEYS_PER_TRIP = 5000
# A listing's id, which the first page lacks, and the last name so far.
PAGE_TOKEN = re.compile("(?:([0-9a-f]{20})/)?(.*)", re.DOTALL)


@lru_cache(maxsize=4096)
def _first_seen(_listing_id: str) -> float:
    return time.monotonic()


class NetworkLister:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._lock = threading.Lock()
        self._names: list[str] = []
        self._scan_began = float("-inf")

    def page(self, token: str, size: int) -> tuple[list[Version], str]:
        """Up to `size` networks, and the next page's token if there is one. A network that exists
        throughout a listing is on exactly one of its pages."""
        [(listing_id, after), *_] = PAGE_TOKEN.findall(token)
        listing_id = listing_id or new_id()
        with translated:
            names = self._names_since(_first_seen(listing_id))
            start = bisect_right(names, after)
            end = start + size
            pipeline = self._redis.pipeline(transaction=False)
            for name in names[start:end]:
                pipeline.get(keys.head(name))
            heads = pipeline.execute()
        next_token = f"{listing_id}/{names[end - 1]}" if end < len(names) else ""
        return [read_version(raw) for raw in heads if raw], next_token

    def _names_since(self, moment: float) -> list[str]:
        """The sorted names, from a scan that began after `moment`."""
        with self._lock:
            if self._scan_began <= moment:
                began = time.monotonic()
                heads = self._redis.scan_iter(keys.ALL_HEADS, count=KEYS_PER_TRIP)
                self._names = sorted(set(map(keys.name_of, heads)))
                self._scan_began = began
            return self._names
