"""What uploads may hold besides their files. The fields are the commands' options of the same names."""

from typing import Annotated

from pydantic import SkipValidation, WithJsonSchema
from starlette.datastructures import UploadFile

from hopfield_app.files.numerals import DecimalMark
from hopfield_app.files.patterns import Layout
from hopfield_app.files.problems import ProblemFormat
from hopfield_app.web.schemas import Body, RecallSettings, SolveSettings, StoreSettings


class Form(Body, arbitrary_types_allowed=True):
    files: Annotated[
        SkipValidation[list[UploadFile]],
        WithJsonSchema({"type": "array", "items": {"type": "string", "format": "binary"}}),
    ]
    """Each file's extension says its format."""


class PatternForm(Form):
    size: str | None = None
    """Scale pictures, and cut values into pictures, as in 32x32."""
    crop: bool = False
    layout: Layout | None = None
    array: str | None = None
    """The array or sheet to read, of several."""
    threshold: float | None = None
    """Grey levels from this one up are on."""
    label: str | None = None
    """A table's column of labels."""
    columns: str | None = None
    """A table's neurons, in order: a,b,c or first:last."""
    hex: bool = False
    header: bool | None = None
    """Whether a table has one, where it leaves that open."""
    decimal: DecimalMark | None = None
    """A table's decimal mark, where it leaves that open."""


class StoreForm(StoreSettings, PatternForm):
    outputs: str | None = None
    """A table's columns of outputs, for pairs."""
    metadata: str | None = None
    """A table's columns of metadata."""


class ReadForm(PatternForm):
    reverse: bool = False
    """The probes are the outputs of pairs."""


class RecallForm(RecallSettings, ReadForm):
    pass


class SolveForm(SolveSettings, Form):
    format: ProblemFormat | None = None
    """Needed only where the file leaves it open."""
    maximize: bool = False
