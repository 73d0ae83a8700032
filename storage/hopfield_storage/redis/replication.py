"""Waits until a write has reached a replica, so that a failover cannot lose what was acknowledged.

By default a write needs one replica if its master has one, or has had one. A master that has lost its
replica may be the one that is cut off, and about to be replaced, so it must not go on alone.
A replica that has just been promoted may go on alone until its own first replica has caught up.
Otherwise every failover of a pair would stop all writes until the failed node was back.

Redis does not remember a lost replica. So each master has a key, `keys.replicated`, which holds the
replication id that it had when it was last seen with a replica. A promotion gives the node a new id
and keeps the former one as its second. So a key that holds the second id means a promotion.
"""

import time
from typing import Any

from hopfield.wire import Unavailable
from hopfield_storage.redis.connection import Redis, translated
from hopfield_storage.redis.masters import Master, find_master
from hopfield_storage.redis.scripts import Script

WAIT_MS = 2000
# A server that has not noticed a failover yet may still read from the former master, and would miss
# what the new one has acknowledged. So the new master's first writes wait this long for it to notice.
NOTICE_SECONDS = 3.0


class Replication:
    def __init__(
        self, redis: Redis, min_replicas: int | None = None, *, allow_volatile: bool = False
    ) -> None:
        """`min_replicas` replaces the default above. `allow_volatile` lets a promoted master go on
        alone even though it keeps no append-only file."""
        self._redis = redis
        self._min_replicas = min_replicas
        self._allow_volatile = allow_volatile
        self._rewrite_expiry = Script(redis, "redis", "rewrite_expiry")
        self._promotions: dict[str, tuple[object, float]] = {}
        """For each promoted master's `replicated_key`: its replication id, and when that was first seen."""
        self._needed: dict[str, int] = {}
        """For each master's `replicated_key`: how many replicas it needed when it was last asked."""

    def require(self, key: str) -> None:
        """Raises before a write to `key` that could not be confirmed, so that it is not made at all."""
        if self._min_replicas != 0:
            with translated:
                master = find_master(self._redis, key)
                # A master that needed no replica is spared this round trip, since `confirm` asks again.
                if self._needed.get(master.replicated_key) != 0:
                    self.replicas_needed(master)

    def confirm(self, receipt: str) -> None:
        """Returns once enough replicas have the write that made `receipt`, which is a key that expires.

        The write may have gone over another connection, or have been another server's, and a failover
        may have come since. So each step looks for the receipt on the node that it talks to.
        """
        if self._min_replicas == 0:
            return
        with translated:
            master = find_master(self._redis, receipt)
            needed = self.replicas_needed(master, receipt)
            if promotion := self._promotions.get(master.replicated_key):
                time.sleep(max(0, promotion[1] + NOTICE_SECONDS - time.monotonic()))
            if not needed:
                return
            # WAIT counts only the writes of its own connection, so one goes just ahead of it.
            pipeline = master.client.pipeline(transaction=False)
            self._rewrite_expiry.add_to(pipeline, [receipt])
            found, reached = pipeline.wait(needed, WAIT_MS).execute()
        if not found:
            raise _failed_over()
        if reached < needed:
            raise Unavailable(
                f"the write reached {reached} of the {needed} replicas of Redis that it needs, so a failover "
                "could still undo it: try again, and check the replicas"
            )

    def replicas_needed(self, master: Master, receipt: str | None = None) -> int:
        """Raises if the master has too few replicas, or lacks `receipt`."""
        pipeline = master.client.pipeline(transaction=False)
        pipeline.info("replication", "persistence").get(master.replicated_key)
        if receipt:
            pipeline.exists(receipt)
        info, replicated_id, *found = pipeline.execute()
        if not all(found) or info.get("role", "master") != "master":
            raise _failed_over()
        self._note_promotion(master, info)
        needed = self._min_replicas
        if needed is None:
            needed = self._default(master, info, replicated_id)
        self._needed[master.replicated_key] = needed
        if "connected_slaves" in info and (online := _online_replicas(info)) < needed:
            raise Unavailable(
                f"Redis has {online} of the {needed} replicas that a write needs to survive a failover: "
                "bring a replica back, or start the server with --min-replicas 0 to do without"
            )
        return needed

    def _note_promotion(self, master: Master, info: dict[str, Any]) -> None:
        # Only a promoted master has an offset at which its second id ended.
        if info.get("second_repl_offset", -1) >= 0:
            seen_id, _ = self._promotions.get(master.replicated_key, (None, 0))
            if seen_id != info.get("master_replid"):
                self._promotions[master.replicated_key] = info.get("master_replid"), time.monotonic()

    def _default(self, master: Master, info: dict[str, Any], replicated_id: bytes | None) -> int:
        own_id, former_id = (str(info.get(name)).encode() for name in ("master_replid", "master_replid2"))
        if _online_replicas(info):
            if replicated_id != own_id:
                self._remember(master, own_id)
            return 1
        if replicated_id is None:
            return 0
        if replicated_id == former_id and (info.get("aof_enabled", True) or self._allow_volatile):
            self._remember(master, b"")
            return 0
        return 1

    def _remember(self, master: Master, replication_id: bytes) -> None:
        Script(master.client, "redis", "set_replicated")([master.replicated_key], [replication_id])


def _online_replicas(info: dict[str, Any]) -> int:
    """Leaves out those that are still copying the data, which can take minutes."""
    listed = [info.get(f"slave{number}", {}) for number in range(info.get("connected_slaves", 0))]
    return sum(replica.get("state", "online") == "online" for replica in listed)


def _failed_over() -> Unavailable:
    return Unavailable("Redis is failing over: try again shortly")
