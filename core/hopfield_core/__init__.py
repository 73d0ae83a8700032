"""Hopfield networks: learning rules, dynamics and energy, on bit-packed states.

Callers check their inputs first: shapes must agree, and options must suit the network.
"""

from .bits import Bits, bits_from_bytes, bits_to_bytes, real_rows
from .compiler.waiting import file_lock, without_compiling
from .engine.codes import FamiliarityCode, MatchCode, OutcomeCode
from .errors import Refused, Stopped, TooLarge
from .evaluation import EvaluationCounts, EvaluationScores, EvaluationSlice, merge_evaluation, plan_evaluation
from .learning import Learnt, from_weights, learn
from .measuring import evaluate_slice
from .memory import Memory
from .models import MODELS, Model
from .opening import open_memory
from .patterns import PatternSet
from .runs import Options, Runs
from .stop import Stop
from .warming import kernel_folder, load_kernels, warm_up, warm_up_default, warm_up_learning
from .weight_matrix import weight_blocks

__all__ = [
    "MODELS",
    "Bits",
    "EvaluationCounts",
    "EvaluationScores",
    "EvaluationSlice",
    "FamiliarityCode",
    "Learnt",
    "MatchCode",
    "Memory",
    "Model",
    "Options",
    "OutcomeCode",
    "PatternSet",
    "Refused",
    "Runs",
    "Stop",
    "Stopped",
    "TooLarge",
    "bits_from_bytes",
    "bits_to_bytes",
    "evaluate_slice",
    "file_lock",
    "from_weights",
    "kernel_folder",
    "learn",
    "load_kernels",
    "merge_evaluation",
    "open_memory",
    "plan_evaluation",
    "real_rows",
    "warm_up",
    "warm_up_default",
    "warm_up_learning",
    "weight_blocks",
    "without_compiling",
]
