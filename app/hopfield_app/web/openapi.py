"""The OpenAPI description.

Routes read their own bodies, since one route may take JSON or files, and answer with the client's
dataclasses. So each route names those types with `described`, and their schemas are made here.
"""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import ConfigDict, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from hopfield import Solution
from hopfield_app.web.errors import Failure

REFERENCE = "#/components/schemas/{model}"
_types: dict[str, type] = {}


def described(
    *answers: type, json: type | None = None, form: type | None = None, status: int = 200
) -> dict[str, Any]:
    """The keywords for a route that takes `json` or a `form`, and answers with one of `answers`."""
    success = {"description": "Success", **(_content({"application/json": answers}) if answers else {})}
    failure = {"description": "A failure", **_content({"application/json": (Failure,)})}
    bodies = {"application/json": json, "multipart/form-data": form}
    content = _content({media: (kind,) for media, kind in bodies.items() if kind})
    return {
        "status_code": status,
        "response_model": None,
        "responses": {status: success, "default": failure},
        "openapi_extra": {"requestBody": content} if json or form else None,
    }


def _content(kinds: dict[str, tuple[type, ...]]) -> dict[str, Any]:
    def schema(choices: tuple[type, ...]) -> dict[str, Any]:
        _types.update({kind.__name__: kind for kind in choices})
        references = [{"$ref": REFERENCE.format(model=kind.__name__)} for kind in choices]
        return references[0] if len(references) == 1 else {"oneOf": references}

    return {"content": {media: {"schema": schema(choices)} for media, choices in kinds.items()}}


class _WithArrays(GenerateJsonSchema):
    def is_instance_schema(self, schema: Any) -> JsonSchemaValue:
        """NumPy's arrays are the only classes here that pydantic does not know."""
        return {"type": "array", "items": {"type": ["number", "boolean", "array", "null"]}}


def description(app: FastAPI) -> dict[str, Any]:
    config = ConfigDict(arbitrary_types_allowed=True, use_attribute_docstrings=True)
    fields: dict[str, Any] = {name: (kind, ...) for name, kind in _types.items()}
    everything = create_model("Everything", __config__=config, **fields)
    schemas = everything.model_json_schema(ref_template=REFERENCE, schema_generator=_WithArrays)["$defs"]
    # `Solution.to_dict` leaves out the variables, which may be any Python objects.
    del schemas[Solution.__name__]["properties"]["variables"]
    schemas[Solution.__name__]["required"].remove("variables")
    return {
        **get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes),
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }
