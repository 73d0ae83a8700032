"""The options of a recall. Each is annotated with the function that checks it and converts it."""

from functools import partial
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

from numpy.typing import ArrayLike

from hopfield.arguments import flag, real, vector, whole
from hopfield.per_probe import is_several
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Update, limits
from hopfield.wire.errors import quoted


class RecallOptions(TypedDict, total=False):
    """The keywords of `recall`, `recall_batch` and `submit`. None means the default."""

    update: Annotated[Update | str | None, lambda name, _: Update.number(name)]
    """`strongest` (the default), `sync`, `sequential` or `random`."""
    max_iterations: Annotated[int | None, partial(whole, limit=limits.ITERATIONS)]
    """The cap on a run: by default 100, after any list of temperatures or gains."""
    seed: Annotated[ArrayLike | None, whole]
    """Draws the `random` update's orders and a temperature's noise: one (0), or one for each probe."""
    known: ArrayLike | None
    """True where a neuron is known, and so clamped: one mask, or one for each probe."""
    external_input: Annotated[ArrayLike | None, vector]
    """A constant that is added to each neuron's field."""
    tolerance: Annotated[float | None, real]
    """How many neurons a stable iteration may change; with a gain or real values, how far any may move."""
    gain: Annotated[ArrayLike | None, real]
    """Makes the neurons graded: s = tanh(gain · field). Of a list, one for each iteration, the last holds."""
    temperature: Annotated[ArrayLike | None, real]
    """Makes the neurons stochastic. A list is for the first iterations, after which the run settles."""
    reverse: Annotated[bool | None, flag]
    """The probe is the output of a pair."""
    top: Annotated[int | None, partial(whole, limit=limits.TOP)]
    """How many nearest patterns to list; 3 by default."""
    trace: Annotated[bool | Literal["flips"] | None, flag]
    """Keep the state and energy after every iteration; with "flips", each neuron's flip too."""
    max_distance: Annotated[float | None, real]
    """Your own verdict: a probe is `familiar` within this distance of a pattern, and else `unfamiliar`."""
    max_shift: Annotated[int | None, partial(whole, limit=limits.SHIFT)]
    """For pictures: also try the probe moved by up to this many pixels each way."""
    beta: Annotated[float | None, real]
    """For real values: the sharpness of the softmax. By default a run ends exactly on a pattern."""


# With no options but these, a run is short and its result small, so that single recalls may be joined.
LIGHT_OPTIONS = {"update", "seed", "top", "reverse", "max_distance"}
# A `top` above this can make a batch's labels too large for one message.
USUAL_TOP = 16

_CONVERTERS = {
    key: hint.__metadata__[0]
    for key, hint in get_type_hints(RecallOptions, include_extras=True).items()
    if key != "known"
}


def recall_options(given: RecallOptions) -> pb.RecallOptions | None:
    """All the options but `known` and a list of seeds, which travel with the probes."""
    options: dict[str, Any] = {}
    for key, value in given.items():
        if key not in RecallOptions.__optional_keys__:
            raise TypeError(f"recall takes no option {key!r}: use {', '.join(RecallOptions.__annotations__)}")
        if value is None or key == "known":
            continue
        if key == "trace" and isinstance(value, str):
            if value != "flips":
                raise InvalidArgument(f'trace must be True, False or "flips", not {quoted(value)}')
            options["trace"] = options["trace_flips"] = True
        elif key not in ("seed", "gain", "temperature") or not is_several(value):
            options[key] = _CONVERTERS[key](value, key)
        elif key == "gain":
            *options["gains"], options["gain"] = vector(value, key)  # type: ignore[arg-type]
        elif key == "temperature":
            options["temperatures"] = vector(value, key)  # type: ignore[arg-type]
    return pb.RecallOptions(**options) if options else None


def has_large_results(given: RecallOptions) -> bool:
    return bool(given.get("trace")) or given.get("gain") is not None or (given.get("top") or 0) > USUAL_TOP
