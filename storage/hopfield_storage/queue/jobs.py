"""Submitted jobs, whose tasks and results live in Redis and so outlast any process."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import HopfieldError, JobState, LimitExceeded, NotFound, Unavailable, limits
from hopfield.wire.errors import quoted
from hopfield_storage.failures import to_failure
from hopfield_storage.networks.listing import KEYS_PER_TRIP
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import Version, read_version
from hopfield_storage.queue.consumer import Delivery
from hopfield_storage.queue.producer import queue_full
from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis, translated
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.scripts import Script
from hopfield_storage.v1 import records_pb2 as records

# A job that has not ended after this long is dropped.
LIFETIME_SECONDS = 24 * 3600
UPLOAD_SECONDS = 30
JOBS_PER_PAGE = 1000
RECORD_FIELDS = ["state", "done", "total", "parts", "failure", "version", "submitted", "bytes", "best"]


@dataclass(frozen=True)
class JobRecord:
    job: pb.Job
    parts: int
    failure: records.Failure | None


def _read_record(job_id: str, values: list[Any]) -> JobRecord | None:
    """None for a job that has gone, or an upload that is not yet one."""
    state, done, total, parts, failed, version, submitted, result_bytes, best = values
    if state is None:
        return None
    failure = records.Failure.FromString(failed) if failed else None
    job = pb.Job(
        id=job_id,
        state=JobState.number(state.decode()),
        done=int(done),
        total=int(total),
        error=failure.message if failure else "",
        network=read_version(version).name,
        submitted=float(submitted or 0),
        result_bytes=int(result_bytes or 0),
        best_value=float(best) if best else None,
    )
    return JobRecord(job, int(parts), failure)


def _no_such_job(job_id: str) -> NotFound:
    return NotFound(
        f"there is no job {quoted(job_id)}: the id is wrong, or the job was deleted or has expired"
    )


class Jobs:
    """A job is staged part by part under an upload id, and then started in one step."""

    def __init__(self, redis: Redis, networks: NetworkStore) -> None:
        self._redis = redis
        self._networks = networks
        self._stage = Script(redis, "queue", "stage_part")
        self._start = Script(redis, "queue", "start_job")
        self._open = Script(redis, "queue", "open_part")
        self._keep = Script(redis, "queue", "keep_result")
        self._keep_turn = Script(redis, "queue", "keep_turn")
        self._abort = Script(redis, "queue", "abort_job")

    def stage(self, upload_id: str, part: int, task: bytes) -> None:
        self._stage([keys.job(upload_id)], [part, task, UPLOAD_SECONDS * 1000])

    def discard(self, upload_id: str) -> None:
        with contextlib.suppress(HopfieldError), translated:
            self._redis.unlink(keys.job(upload_id))

    def start(
        self,
        upload_id: str,
        job_id: str,
        version: Version,
        *,
        parts: int,
        total: int,
        keep: float,
        max_depth: int,
    ) -> None:
        """Queues the upload, unless the job exists. Its results are kept for `keep` seconds after it ends."""
        replication = self._networks.replication
        replication.require(Lane.JOBS.key)
        try:
            self._networks.hold(version, upload_id, LIFETIME_SECONDS, replicated=True)
        except Unavailable:
            self._networks.release(version, upload_id)
            raise
        fields = {
            "total": total,
            "keep": round(keep * 1000),
            "version": version.raw,
            "holder": upload_id,
            "submitted": time.time(),
        }
        verdict = self._start(
            [Lane.JOBS.key, keys.job(upload_id), keys.job(job_id), keys.WORKERS],
            [max_depth, parts, LIFETIME_SECONDS * 1000, *chain.from_iterable(fields.items())],
        )
        if verdict != b"started":
            self._networks.release(version, upload_id)
        if verdict == b"full":
            raise queue_full(max_depth)
        if verdict == b"lost":
            raise Unavailable("Redis lost part of the job while it was being sent: submit it again")
        # A job that exists waits too: the attempt that started it may have failed at this very step.
        replication.confirm(keys.job(job_id))

    def record(self, job_id: str) -> JobRecord:
        with translated:
            record = _read_record(job_id, self._redis.hmget(keys.job(job_id), RECORD_FIELDS))
        if record is None:
            raise _no_such_job(job_id)
        return record

    def pages(self) -> Iterator[list[pb.Job]]:
        """All jobs, in no order. They are found by a scan of the keys, so no index can disagree with them."""
        job_keys = self._redis.scan_iter(keys.ALL_JOBS, count=KEYS_PER_TRIP)
        with translated:
            while page := list(islice(job_keys, JOBS_PER_PAGE)):
                pipeline = self._redis.pipeline(transaction=False)
                for key in page:
                    pipeline.hmget(key, RECORD_FIELDS)
                found = map(_read_record, map(keys.job_id_of, page), pipeline.execute())
                yield [record.job for record in found if record]

    def result(self, job_id: str, part: int) -> bytes:
        """One part's serialised response."""
        with translated:
            result: bytes | None = self._redis.hget(keys.job(job_id), f"result:{part}")
        if result is None:
            # This raises NotFound if the job has expired. If not, a failover has undone its last parts.
            self.record(job_id)
            raise Unavailable("Redis failed over, and part of the job is being run again: try again shortly")
        return result

    def searches(self, job_id: str, parts: int) -> list[records.SolveTask]:
        """What the searches of a solve have found. If one reached the target, others may not have begun."""
        with translated:
            found = self._redis.hmget(keys.job(job_id), [f"result:{part}" for part in range(parts)])
        if not any(found):
            raise _no_such_job(job_id)
        return [records.SolveTask.FromString(each) for each in found if each]

    def cancel(self, job_id: str) -> None:
        """Raises NotFound if there is no such job."""
        self._release(self._abort([Lane.JOBS.key, keys.job(job_id)]))
        self.record(job_id)
        self._networks.replication.confirm(keys.job(job_id))

    def delete(self, job_id: str) -> None:
        """It is no error if there is no such job, so that a caller can safely retry."""
        with contextlib.suppress(NotFound):
            self.cancel(job_id)
        with translated:
            self._redis.unlink(keys.job(job_id))

    def open_part(self, delivery: Delivery) -> bytes | None:
        """The delivery's task, unless its job has ended."""
        task: bytes | None = self._open([Lane.JOBS.key, delivery.owner], [delivery.entry, delivery.ticket])
        return task

    def finish_part(self, delivery: Delivery, size: int, answer: bytes | records.Failure) -> None:
        script_keys: list[str | bytes] = [Lane.JOBS.key, delivery.owner]
        if isinstance(answer, records.Failure):
            self._release(self._abort(script_keys, [delivery.entry, answer.SerializeToString()]))
            return
        try:
            limit = limits.RESULT_BYTES
            kept = self._keep(
                [*script_keys, keys.WORKERS], [delivery.entry, delivery.ticket, size, answer, limit.most]
            )
            if isinstance(kept, int):
                limit.check(kept)
            self._release(kept)
        except LimitExceeded as error:
            self.finish_part(delivery, size, to_failure(error))

    def finish_turn(self, delivery: Delivery, task: records.Task) -> None:
        """`task` holds a search of a solve as its turn left it. Unless that has ended, it is queued again."""
        turn = records.SolveTask()
        turn.CopyFrom(task.solve)
        turn.ClearField("cooling")
        best = [each for value in turn.findings.values[:1] for each in (turn.sign * value, value)]
        next_task = b"" if turn.ended else task.SerializeToString()
        result = [turn.progress, turn.SerializeToString(), next_task, int(turn.reached), *best]
        try:
            script_keys: list[str | bytes] = [Lane.JOBS.key, delivery.owner, keys.WORKERS]
            self._release(self._keep_turn(script_keys, [delivery.entry, delivery.ticket, *result]))
        except LimitExceeded as error:
            self.finish_part(delivery, 0, to_failure(error))

    def _release(self, ended: list[bytes] | None) -> None:
        """A script that ends a job returns its version and holder, so that the hold can be released."""
        if ended:
            self._networks.release(read_version(ended[0]), ended[1].decode())
