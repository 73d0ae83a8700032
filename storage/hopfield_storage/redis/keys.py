"""Every Redis key. The part in braces is a hash tag: keys that share one share a Cluster slot.

    hopfield:{net:NAME}:head             string  the current Version
    hopfield:{net:NAME}:chunk:ID         string  patterns or weights; expires unless the head names it
    hopfield:{net:NAME}:chunk:ID:holds   zset    who still reads the chunk, and until when
    hopfield:{net:NAME}:receipt:ID       string  this request has taken effect
    hopfield:{net:NAME}:turn             string  the writer that lost a race, and goes next

    hopfield:{queue}:lane:LANE           stream  tasks that wait or run
    hopfield:{queue}:caller:ID           string  this producer wants its replies; also its channel
    hopfield:{queue}:caller:ID:replies   list    those replies
    hopfield:{queue}:job:ID              hash    a job's state, tasks and results
    hopfield:{queue}:workers             zset    workers, by when they count as dead
    hopfield:{queue}:tally               hash    the workers' counters

    hopfield:{node:NUMBER}:replicated    string  this master has had a replica

Users' text is percent-encoded, so it cannot close a brace or act as a wildcard.
"""

from enum import StrEnum, auto
from urllib.parse import quote, unquote

_NETWORK = "hopfield:{net:"
_QUEUE = "hopfield:{queue}"

ALL_HEADS = _NETWORK + "*}:head"
ALL_JOBS = f"{_QUEUE}:job:*"
WORKERS = f"{_QUEUE}:workers"
COUNTERS = f"{_QUEUE}:tally"


class Lane(StrEnum):
    """Each worker serves every lane on a thread of its own, so no kind of work waits for another."""

    QUICK = auto()
    """Calls that are expected to be short."""
    BULK = auto()
    """Other calls."""
    JOBS = auto()
    """Submitted jobs."""

    @property
    def key(self) -> str:
        return f"{_QUEUE}:lane:{self}"


def _network(name: str) -> str:
    return _NETWORK + quote(name, safe="") + "}"


def head(name: str) -> str:
    return f"{_network(name)}:head"


def name_of(head_key: bytes) -> str:
    return unquote(head_key.decode().removeprefix(_NETWORK).removesuffix("}:head"))


def chunk(name: str, chunk_id: str) -> str:
    return f"{_network(name)}:chunk:{chunk_id}"


def receipt(name: str, request_id: str) -> str:
    return f"{_network(name)}:receipt:{quote(request_id, safe='')}"


def turn(name: str) -> str:
    return f"{_network(name)}:turn"


def producer(producer_id: str) -> str:
    return f"{_QUEUE}:caller:{producer_id}"


def replies(producer_id: str) -> str:
    return f"{producer(producer_id)}:replies"


def replicated(number: int) -> str:
    return f"hopfield:{{node:{number}}}:replicated"


def job(job_id: str) -> str:
    return f"{_QUEUE}:job:{quote(job_id, safe='')}"


def job_id_of(job_key: bytes) -> str:
    return unquote(job_key.decode().removeprefix(job("")))
