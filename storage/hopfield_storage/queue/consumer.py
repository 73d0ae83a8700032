"""A worker's end of one lane: it takes tasks on a lease, and answers them."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from redis.exceptions import NoPermissionError, ResponseError

from hopfield_storage.redis.connection import Redis, is_cluster, translated
from hopfield_storage.redis.kept import with_kept_connection
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.scripts import Script

GROUP = "workers"
LEASE_MS = 4000
WAIT_MS = 500
# Redis drops a subscriber that falls far behind, so only small replies go by channel.
PUBSUB_REPLY_BYTES = 2**16
# Redis hashes every byte that passes through a script. Past this, that takes longer than a round trip.
SCRIPT_TASK_BYTES = 2**16


@dataclass(slots=True)
class Delivery:
    entry: bytes
    owner: bytes
    """The key of the producer or job that wants the answer."""
    ticket: int
    task: bytes
    """Empty for a part of a job: `Jobs.open_part` has it."""
    count: int = 1
    """How often the task has been handed to a worker, this time included."""

    @property
    def owner_id(self) -> str:
        """For logs: `job:ID` or `caller:ID`, which is a producer."""
        return self.owner.decode().partition("}:")[2]


def _delivery(entry: Any, count: int = 1) -> Delivery:
    entry_id, (_, owner, _, ticket, _, task) = entry
    return Delivery(entry_id, owner, int(ticket), task, count)


class Consumer:
    def __init__(self, redis: Redis, lane: Lane, worker_id: str) -> None:
        self._redis = with_kept_connection(redis)
        self._may_publish = not is_cluster(redis)
        self._lane = lane.key
        self._worker = worker_id
        self._answer = Script(self._redis, "queue", "answer")
        self._renew = Script(redis, "queue", "renew")
        self._reclaim = Script(redis, "queue", "reclaim")
        self._hand_back = Script(redis, "queue", "hand_back")

    def take(self, most: int) -> list[Delivery]:
        """Waits briefly for new tasks."""
        options = b"GROUP", GROUP, self._worker, b"COUNT", most, b"BLOCK", WAIT_MS
        with translated:
            try:
                found = self._redis.execute_command("XREADGROUP", *options, b"STREAMS", self._lane, b">")
            except ResponseError as error:
                if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                    raise
                # Redis was flushed or has failed over. Reclaiming makes the group again.
                return self.reclaim()
        return [
            Delivery(entry, fields[b"owner"], int(fields[b"ticket"]), fields[b"task"])
            for _, entries in found or ()
            for entry, fields in entries
        ]

    def reclaim(self) -> list[Delivery]:
        """A task whose worker has stopped renewing its lease, if there is one."""
        found = self._reclaim([self._lane], [self._worker, LEASE_MS])
        return [_delivery(found[1], found[0])] if found else []

    def answer(self, replies: Sequence[tuple[Delivery, bytes]], take: int) -> list[Delivery]:
        """Sends replies to their producers, and takes up to `take` waiting tasks in the same round trip."""
        if len(replies) == 1 and self._publish(*replies[0]):
            replies = [(replies[0][0], b"")]
        # One large task is a sign that more will follow, and those are left for `take`.
        if any(len(delivery.task) > SCRIPT_TASK_BYTES for delivery, _ in replies):
            take = 0
        arguments = [value for delivery, reply in replies for value in (delivery.entry, reply)]
        owners = [delivery.owner for delivery, _ in replies]
        return list(map(_delivery, self._answer([self._lane, *owners], [self._worker, take, *arguments])))

    def _publish(self, delivery: Delivery, reply: bytes) -> bool:
        """Sends a reply over Pub/Sub, and returns whether its producer was listening.

        Pub/Sub writes nothing, so the reply need not wait for the disk, as the task's removal from
        the lane must. If the task is then run again, the producer ignores the second reply.
        """
        if len(reply) > PUBSUB_REPLY_BYTES or not self._may_publish:
            return False
        with translated, contextlib.suppress(NoPermissionError):
            return bool(self._redis.execute_command("PUBLISH", delivery.owner, reply))
        return False

    def renew(self, deliveries: Sequence[Delivery]) -> set[bytes]:
        """Returns the entries that were cancelled, or went to another worker."""
        owners = [delivery.owner for delivery in deliveries]
        entries = [delivery.entry for delivery in deliveries]
        return set(self._renew([self._lane, *owners], [self._worker, *entries]))

    def hand_back(self, deliveries: Sequence[Delivery]) -> None:
        """Ends the leases now, so that another worker can take the tasks without waiting."""
        self._hand_back([self._lane], [self._worker, LEASE_MS, *(each.entry for each in deliveries)])
