"""The set-ups of a chaos run, and the faults that each can suffer.

A killed process is started again, as a restart policy would. Behind one address, the run also plays the
operator that promotes the replica. Nothing else is done to help.
"""

import contextlib
import math
import time
from functools import partial

import redis

from hopfield_storage.redis import keys
from tests.rig import UNSYNCED, caught_up, eventually, is_master, kill, paused

# Sentinel stands still for 30 s if a busy machine has stalled it.
FAILOVER_SECONDS = 90


def holds(check):
    """A node that is still starting counts as a no."""
    with contextlib.suppress(redis.RedisError):
        return check()
    return False


class Single:
    """Each fault is a method that returns once the fault is over."""

    def __init__(self, rig, draw):
        self.rig, self.draw = rig, draw
        self.recoveries = []
        """Seconds from each promotion until a new store had been made and recalled."""
        self.set_up()

    def set_up(self):
        self.rig.single()

    def service_faults(self):
        kinds = [("Workers", self.rig.workers)] * 2 + [("Servers", self.rig.servers)]
        return [
            (f"{kind} {done}", partial(self._strike, children, kills=done == "killed"))
            for kind, children in kinds
            for done in ("killed", "paused")
        ]

    def _strike(self, children, *, kills):
        """A process that is still starting holds no work, so a fault would show nothing."""
        child = self.draw.choice(children)
        self.rig.wait_for(child)
        if kills:
            child.starts += 1
            self.restart(child)
        else:
            self.pause(child)

    def redis_faults(self):
        [node] = self.rig.nodes
        return [("Masters killed", lambda: self.restart(node)), ("Masters paused", lambda: self.pause(node))]

    def failovers(self, callers):
        return []

    def is_whole(self):
        return self.rig.nodes[0].redis.ping()

    def restart(self, child):
        assert child.running, child.log.read_text()
        kill(child)
        time.sleep(self.draw.uniform(0, 0.5))
        child.start()

    def pause(self, child, *, brief=False):
        assert child.running, child.log.read_text()
        with paused(child):
            # One pause in ten outlasts leases and socket timeouts.
            time.sleep(6 if self.draw.random() < 0.1 and not brief else self.draw.uniform(0.05, 1))


class Replicated(Single):
    def pair(self):
        """A master and its replica."""
        return sorted(self.rig.nodes, key=is_master, reverse=True)

    def is_whole(self):
        master, replica = self.pair()
        return not is_master(replica) and caught_up(master, replica)

    def promote(self, replica):
        eventually(lambda: holds(lambda: is_master(replica)), FAILOVER_SECONDS)

    def demote(self, former, master):
        """Sentinel and Cluster do this themselves."""

    def redis_faults(self):
        return [
            ("Masters killed", lambda: self.restart(self.pair()[0])),
            ("Masters paused", lambda: self.pause(self.pair()[0], brief=True)),
            ("Replicas killed", lambda: self.restart(self.pair()[1])),
            ("Replicas paused", lambda: self.pause(self.pair()[1])),
        ]

    def failovers(self, callers):
        return [
            ("Failovers, the replica cut off first", lambda: self.master_dies(callers, cut_off=True)),
            ("Failovers, the master killed", lambda: self.master_dies(callers, cut_off=False)),
            ("Failovers, the master frozen and then thawed", lambda: self.master_freezes(callers)),
        ]

    def master_dies(self, callers, *, cut_off):
        self.rig.wait_for(*self.rig.servers, *self.rig.workers)
        master, replica = self.pair()
        with paused(replica) if cut_off else contextlib.nullcontext():
            if cut_off:
                # On loopback a replica never lags. From here on, what the master takes is lost with it.
                master.redis.client_kill_filter(_type="replica")
                time.sleep(1)
            kill(master)
        self.promote(replica)
        promoted = time.monotonic()
        master.start()
        self.demote(master, replica)
        self._await_recovery(callers, promoted)

    def master_freezes(self, callers):
        self.rig.wait_for(*self.rig.servers, *self.rig.workers)
        master, replica = self.pair()
        with paused(master):
            self.promote(replica)
            promoted = time.monotonic()
            callers.two_masters_until = math.inf
            time.sleep(self.draw.uniform(0, 2))
        time.sleep(self.draw.uniform(0, 1))
        self.demote(master, replica)
        self._await_recovery(callers, promoted)
        callers.two_masters_until = time.monotonic()

    def _await_recovery(self, callers, promoted):
        eventually(lambda: callers.last_success > promoted, 60)
        self.recoveries.append(time.monotonic() - promoted)


class Sentinel(Replicated):
    def set_up(self):
        self.rig.sentinel()

    def is_whole(self):
        watched = self.rig.watcher.redis.sentinel_master("main")
        agrees = (watched["port"], watched["flags"]) == (self.pair()[0].port, "master")
        return agrees and self.rig.sentinel_sees_replica() and super().is_whole()


class Cluster(Replicated):
    def set_up(self):
        self.rig.cluster("--cluster-node-timeout", "2000", *UNSYNCED, replicas=True)

    def pair(self):
        """Half the time it is the queue's master, on which every call depends."""
        suits = _has_queue if self.draw.random() < 0.5 else is_master
        # A master that has just restarted serves no key for a moment.
        master = self.draw.choice(eventually(lambda: list(filter(suits, self.rig.nodes)), FAILOVER_SECONDS))
        return master, self.rig.replica_of(master)

    def is_whole(self):
        return self.rig.cluster_is_whole()


def _has_queue(node):
    return is_master(node) and holds(lambda: node.redis.exists(keys.WORKERS) >= 0)


class OneAddress(Replicated):
    def set_up(self):
        self.rig.one_address(*UNSYNCED)

    def promote(self, replica):
        self.rig.promote(replica)

    def demote(self, former, master):
        eventually(lambda: holds(lambda: former.redis.replicaof("127.0.0.1", master.port)))
        former.redis.config_rewrite()


SETUPS = {"single": Single, "sentinel": Sentinel, "cluster": Cluster, "one-address": OneAddress}
