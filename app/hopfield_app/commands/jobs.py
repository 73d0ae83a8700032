"""Jobs: the commands that list and delete them, and long work run as one."""

import contextlib
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from hopfield import Batch, Client, DeadlineExceeded, HopfieldError, Job, JobState, JobStatus, RecallOptions
from hopfield.wire.limits import MIB
from hopfield.wire.packing import Array
from hopfield_app.commands.options import AsJson
from hopfield_app.display.scripts import print_json, print_json_list
from hopfield_app.display.terminal import Advance, say, show_table
from hopfield_app.wording import counted

T = TypeVar("T")

POLL_SECONDS = 0.05
CLEAN_UP_SECONDS = 3


def list_jobs(client: Client, as_json: AsJson = False) -> None:
    """List the jobs that are running, or whose results are still kept.

    hopfield jobs --json
    """
    jobs = client.list_jobs()
    if as_json:
        print_json_list(jobs)
    elif jobs:
        titles = ["id", "network", "state", "done", "total", "results", "submitted"]
        show_table(titles, map(_row, jobs), numeric=["done", "total", "results"])
    else:
        say("There are no jobs.")


def delete_job(
    client: Client,
    ids: Annotated[list[str], typer.Argument(metavar="ID", help="The jobs, as `hopfield jobs` lists them.")],
    as_json: AsJson = False,
) -> None:
    """Stop jobs, and free the room that their results take.

    hopfield delete-job 5f0c9d1e7a3b4c62a8d94e0b1f2c3d4e
    """
    # All are looked up first, so that a mistyped id deletes nothing.
    jobs = [client.job(each) for each in dict.fromkeys(ids)]
    for job in jobs:
        job.delete()
    if as_json:
        print_json({"deleted": [job.id for job in jobs]})
    else:
        say(f"Deleted {counted(len(jobs), 'job')}.")


def recall_as_job(
    client: Client, name: str, probes: Array, options: RecallOptions, timeout: float, advance: Advance
) -> Batch:
    # A job would wait silently if there were no worker. One quick recall fails at once in that case.
    client.recall(name, probes[0], max_iterations=1, reverse=options["reverse"])
    return result_of(
        client.submit(name, probes, **options), timeout, lambda job: advance(job.done, job.total)
    )


def result_of(job: Job[T], timeout: float, show: Callable[[JobStatus], None]) -> T:
    """Waits for a job of the command's own, showing its status meanwhile."""
    deadline = time.monotonic() + timeout
    try:
        while (status := job.status()).state in (JobState.QUEUED, JobState.RUNNING):
            show(status)
            if time.monotonic() > deadline:
                raise DeadlineExceeded(
                    f"{status.progress:.0%} of the work was done in {timeout:g} s: "
                    "pass a longer --timeout, or start more workers"
                )
            time.sleep(POLL_SECONDS)
    except BaseException:
        # A job outlives its client, and would keep the workers busy after Ctrl-C.
        with contextlib.suppress(HopfieldError):
            job.cancel(timeout=CLEAN_UP_SECONDS)
        raise
    try:
        return job.result()
    finally:
        # Nobody else knows this job, and its results would take up room in Redis until they expire.
        with contextlib.suppress(HopfieldError):
            job.delete(timeout=CLEAN_UP_SECONDS)


def _row(job: JobStatus) -> list[str]:
    submitted = f"{job.submitted.astimezone():%Y-%m-%d %H:%M:%S}" if job.submitted else ""
    progress = [f"{job.done:,}", f"{job.total:,}"]
    return [job.id, job.network, job.state, *progress, f"{job.result_bytes / MIB:,.1f} MiB", submitted]
