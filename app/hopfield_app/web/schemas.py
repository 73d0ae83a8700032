"""What requests may hold. Only the types are checked here: the client and the service check the values."""

import contextlib
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType

from hopfield import Names, Neurons, Rule, Similarity, Update

if TYPE_CHECKING:
    Numbers = Any
else:
    _Item = Annotated[
        Union[StrictInt, StrictFloat, StrictBool, "Numbers", None], Field(union_mode="left_to_right")
    ]
    # Without fail_fast, a body of a million wrong values would make a million complaints.
    _Items = Field(fail_fast=True, description="An array, as nested lists. In a probe, null is unknown.")
    # A list of one type is checked faster, so those are tried first.
    _Uniform = [
        SkipJsonSchema[Annotated[list[kind], Field(fail_fast=True)]]
        for kind in (StrictInt, StrictFloat | None, StrictBool)
    ]
    Numbers = TypeAliasType(
        "Numbers",
        Annotated[Union[*_Uniform, Annotated[list[_Item], _Items]], Field(union_mode="left_to_right")],
    )


def _as_array(values: list[Any]) -> Any:
    """Turns null into NaN. Lists that make no array are passed on, for the client to say why."""
    with contextlib.suppress(ValueError, OverflowError):
        array = np.array(values)
        return array.astype(float) if array.dtype == object else array
    return values


JsonArray = Annotated[Numbers, AfterValidator(_as_array)]
LabelList = Annotated[list[StrictInt | str], Field(fail_fast=True)]
BARS = [[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]]


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    def keywords(self, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
        """The fields that were given, as keywords for the client."""
        given = ((name, getattr(self, name)) for name in self.model_fields_set if name not in without)
        return {name: value for name, value in given if value is not None}


class StoreSettings(Body):
    replace: bool = False
    """In one version, forget these labels and then store."""
    rule: Rule | None = None
    neurons: Neurons | None = None
    similarity: Similarity | None = None
    exist_ok: bool = True
    """If false, it is a conflict if the network exists."""


class StoreBody(StoreSettings):
    model_config = example(patterns=BARS, labels=["left", "comb"])

    patterns: JsonArray
    """The first axis counts them."""
    shape: list[Annotated[int, Field(ge=0)]] | None = Field(None, fail_fast=True)
    """A pattern's shape, where `patterns` is empty or its rows are flat."""
    labels: LabelList | None = None
    outputs: JsonArray | None = None
    """One for each pattern, to make pairs."""
    metadata: list[dict[str, Any] | None] | None = Field(None, fail_fast=True)
    counts: JsonArray | None = None
    thresholds: float | Numbers | None = None
    """One, or one for each neuron. For pairs, [for_inputs, for_outputs]."""
    names: Names | None = None
    cropped: bool | None = None
    next_label: int = 0
    """The least number for a default label."""


class RecallSettings(Body):
    update: Update | None = None
    max_iterations: int | None = None
    seed: int | Numbers | None = None
    """One, or one for each probe."""
    tolerance: float | None = None
    gain: float | JsonArray | None = None
    temperature: float | JsonArray | None = None
    """A list is for the first iterations, after which the run settles."""
    beta: float | None = None
    reverse: bool = False
    """The probes are the outputs of pairs."""
    top: int | None = None
    """How many nearest patterns to list; 3 by default."""
    trace: bool | Literal["flips"] = False
    max_distance: float | None = None
    max_shift: int | None = None


class RecallBody(RecallSettings):
    model_config = example(probes=[[1, 1, 1, 1, 0, 0, 0, 1], [1, 0, 1, 0, None, None, None, None]])

    probes: JsonArray
    """The first axis counts them."""
    known: JsonArray | None = None
    """True where a neuron is known: one mask, or one for each probe."""
    external_input: JsonArray | None = None


class EnergyBody(Body):
    model_config = example(states=BARS)

    states: JsonArray
    outputs: JsonArray | None = None
    external_input: JsonArray | None = None
    beta: float | None = None


class ForgetBody(Body):
    model_config = example(labels=["comb"])

    labels: LabelList
    missing_ok: bool = False


class RetrainBody(Body):
    model_config = example(rule="hebb")

    rule: Rule | None = None
    similarity: Similarity | None = None


class EvaluateBody(Body):
    model_config = example(noise=[0, 0.125, 0.25], probes=100)

    noise: JsonArray | None = None
    """The shares of neurons to damage."""
    probes: int | None = None
    """How many at each level."""
    seed: int = 0


class SetWeightsBody(Body):
    model_config = example(matrix=[[0, 1], [-1, 0]])

    matrix: JsonArray
    """Row i holds the weights into neuron i."""
    thresholds: float | JsonArray | None = None
    neurons: Neurons | None = None
    patterns: JsonArray | None = None
    """Kept for reference: results are compared with them."""
    labels: LabelList | None = None
    names: Names | None = None
    cropped: bool = False
    exist_ok: bool = True


class MaxCutBody(Body):
    kind: Literal["maxcut"]
    edges: JsonArray
    """Rows of [i, j, weight] or [i, j], from 0, or a square matrix."""
    variables: int | None = None


class QuboBody(Body):
    kind: Literal["qubo"]
    Q: JsonArray
    """Rows of [i, j, weight], from 0, or a square matrix."""
    offset: float = 0
    maximize: bool = False
    variables: int | None = None


class IsingBody(Body):
    kind: Literal["ising"]
    h: JsonArray | None = None
    J: JsonArray
    """Rows of [i, j, weight], from 0, or a square matrix."""
    offset: float = 0
    variables: int | None = None


class SolveSettings(Body):
    time_limit: float | None = None
    """Seconds; 1 unless `runs` is given."""
    target: float | None = None
    runs: int | None = None
    sweeps: int | None = None
    seed: int | None = None
    keep: int | None = None


class SolveBody(SolveSettings):
    model_config = example(problem={"kind": "maxcut", "edges": [[0, 1], [1, 2], [2, 3], [3, 0]]}, runs=10)

    problem: Annotated[MaxCutBody | QuboBody | IsingBody, Field(discriminator="kind")] | str
    """A problem, or the name of a network whose lowest energy is wanted."""
    temperatures: JsonArray | None = None
