"""Hopfield networks: learning rules, dynamics and energy, on bit-packed states.

Callers check their inputs first: shapes must agree, and options must suit the network.
"""

from .bits import Bits, bits_from_bytes, bits_to_bytes
from .errors import Refused, Stopped, TooLarge
from .evaluation import Evaluation, evaluate
from .learning import PAIR_RULES, Learnt, from_weights, learn
from .memory import Memory, open_memory
from .patterns import PatternSet
from .runs import CYCLE_LIMIT, Options, Runs, Weights
from .stop import Stop
from .warming import warm_up, warm_up_learning

__all__ = [
    "CYCLE_LIMIT",
    "PAIR_RULES",
    "Bits",
    "Evaluation",
    "Learnt",
    "Memory",
    "Options",
    "PatternSet",
    "Refused",
    "Runs",
    "Stop",
    "Stopped",
    "TooLarge",
    "Weights",
    "bits_from_bytes",
    "bits_to_bytes",
    "evaluate",
    "from_weights",
    "learn",
    "open_memory",
    "warm_up",
    "warm_up_learning",
]
