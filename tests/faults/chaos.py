"""Keeps storing and recalling while workers, servers and Redis are killed, paused and failed over.

Prints the table in docs/faults.md. It fails if an acknowledged write is lost or a result is wrong.
"""

import argparse
import multiprocessing
import random
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from tests.faults.callers import Callers, Figures
from tests.faults.setups import FAILOVER_SECONDS, SETUPS, holds
from tests.rig import Rig, eventually

ROWS = ["Faults", "Workers", "Servers", "Masters", "Replicas", "Failovers", "Seconds", "Stores", "Jobs"]
ROWS += ["Tasks", "Probes", "Reads", "Calls", "Minutes"]


def faults_of(setup, callers):
    """Yields every kind of fault, round after round, in random order but with a failover first.

    Redis suffers one fault at a time. While it mends, the round's other faults go ahead.
    """
    draw = setup.draw
    while True:
        of_service, of_redis = setup.service_faults(), setup.redis_faults()
        failovers = setup.failovers(callers)
        of_redis += failovers[1:]
        draw.shuffle(of_service)
        draw.shuffle(of_redis)
        for fault in failovers[:1] + of_redis:
            while of_service and not holds(setup.is_whole):
                yield of_service.pop()
            eventually(lambda: holds(setup.is_whole), FAILOVER_SECONDS)
            yield fault
            if of_service:
                yield of_service.pop()
        yield from of_service


def run_setup(name, faults, seed):
    """Returns the figures of one set-up's run."""
    began, figures = time.monotonic(), Figures()
    with Rig() as rig, ThreadPoolExecutor(5) as threads:
        setup = SETUPS[name](rig, random.Random(seed))
        callers = Callers(rig.start(servers=2, workers=2), seed, figures)
        steps = [callers.store, callers.store, callers.recall, callers.recall, callers.submit]
        running = [threads.submit(callers.repeat, step, number) for number, step in enumerate(steps)]
        try:
            callers.await_progress()
            for number, (what, fault) in zip(range(1, faults + 1), faults_of(setup, callers), strict=False):
                fault()
                figures.add(what)
                figures.add("Faults")
                time.sleep(setup.draw.uniform(0.2, 1.5))
                if number % 25 == 0:
                    _say(f"{name}: {number} of {faults} faults")
                if any(caller.done() for caller in running):
                    break
            else:
                callers.await_progress()
        finally:
            callers.done.set()
            for caller in running:
                caller.result()
        eventually(lambda: holds(setup.is_whole), FAILOVER_SECONDS)
        callers.verify()
    measured = {"Minutes": round((time.monotonic() - began) / 60, 1)}
    if setup.recoveries:
        for what, summary in [("median", statistics.median), ("longest", max)]:
            measured[f"Seconds from a promotion to a new store and recall, {what}"] = round(
                summary(setup.recoveries), 1
            )
    return {**figures.counts, **measured}


def run(shares, seed, *, at_once):
    """`shares` has the number of faults for each set-up. Returns each one's figures."""
    with ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn")) as processes:
        runs = {name: processes.submit(run_setup, name, faults, seed) for name, faults in shares.items()}
        for name, each in runs.items():
            each.add_done_callback(lambda done, name=name: _say(f"{name}: {done.exception() or 'passed'!r}"))
    failed = {name: each.exception() for name, each in runs.items() if each.exception()}
    if failed:
        raise ExceptionGroup(f"chaos failed on {', '.join(failed)}", list(failed.values()))
    return {name: each.result() for name, each in runs.items()}


def _say(progress):
    print(progress, file=sys.stderr, flush=True)


def table(results):
    rows = {row for figures in results.values() for row in figures}
    rows |= {"Reads that a replaced master answered", "Jobs given up after three deliveries"}
    yield f"| | {' | '.join(results)} | All |"
    yield "|---|" + "--:|" * (len(results) + 1)
    for row in sorted(rows, key=lambda row: (ROWS.index(row.split()[0].rstrip(",")), row)):
        is_time = row.startswith(("Seconds", "Minutes"))
        values = [figures.get(row, None if is_time else 0) for figures in results.values()]
        cells = [
            "" if value is None else f"{value:,}" for value in [*values, None if is_time else sum(values)]
        ]
        yield f"| {row} | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000, help="in all, shared equally among the set-ups")
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=list(SETUPS))
    parser.add_argument("--one-by-one", action="store_true", help="slower, but needs a quarter of the memory")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    given = parser.parse_args()
    print(f"seed {given.seed}", flush=True)
    count = len(given.setups)
    equal_shares = {name: len(range(index, given.faults, count)) for index, name in enumerate(given.setups)}
    print(*table(run(equal_shares, given.seed, at_once=1 if given.one_by_one else count)), sep="\n")
