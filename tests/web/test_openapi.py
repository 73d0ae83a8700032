"""The OpenAPI description is true, and no request that is drawn from it breaks the server."""

import inspect
import json
import random
from collections import Counter

import jsonschema
import pytest

import hopfield
from hopfield.solving import SolveOptions
from hopfield_app.web import schemas

from .conftest import BARS, ok

REQUESTS = 50
INTEGERS = [0, 0, 1, 1, 1, 2, 8, -1, 2**32, 2**64, -(10**400)]
VALUES = {
    "null": [None],
    "boolean": [True, False],
    "integer": INTEGERS,
    "number": [0, 0.01, 0.25, -0.5, 1e300, 1e-320, float("inf"), float("nan")],
    "string": ["", "left", "2x4", "0x0", "maxcut", "a,b", "\0", "<b>雪</b>", "x" * 2000],
}
FILES = [
    ("bars.csv", b"1,1,1,1,0,0,0,0\n1,0,1,0,1,0,1,0\n"),
    ("bars.json", json.dumps(BARS).encode()),
    ("cut.txt", b"2 1\n1 2 1\n"),
    ("empty.png", b""),
    ("noise.npy", bytes(range(256))),
]


@pytest.fixture(scope="module")
def description(http):
    return ok(http.get("/openapi.json"))


def operations(description):
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            yield method, path, operation


def resolved(description, schema):
    return description["components"]["schemas"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema


def check_answer(description, operation, answer):
    documented = operation["responses"]
    expected = documented[str(answer.status_code) if answer.is_success else "default"]
    if "content" in expected:
        schema = {
            **expected["content"]["application/json"]["schema"],
            "components": description["components"],
        }
        jsonschema.Draft202012Validator(schema).validate(answer.json())


class RequestDrawer:
    """Draws values that mostly fit a schema. Objects start from their example, so that many get far."""

    def __init__(self, description, seed):
        self._description, self._random = description, random.Random(seed)

    def value(self, schema, depth=0):
        schema, choice = resolved(self._description, schema), self._random.choice
        if self._random.random() < 0.02:
            return choice(VALUES[choice(list(VALUES))])
        if "const" in schema or "enum" in schema:
            return choice(schema.get("enum") or [schema["const"]])
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self.value(choice(options), depth)
        if schema.get("type") == "array":
            length = choice([0, 1, 2, 2, 3, 8]) if depth < 3 else 0
            items = [self.value(schema["items"], depth + 1) for _ in range(length)]
            return choice([items, items[:1] * length, [items] * 2])
        if schema.get("type") != "object":
            return choice(VALUES[schema["type"]])
        drawn = dict(schema.get("examples", [{}])[0])
        for field, inner in schema.get("properties", {"any": {"type": "number"}}).items():
            if self._random.random() < 0.15 or (field in schema.get("required", []) and field not in drawn):
                drawn[field] = self.value(inner, depth)
        return drawn

    def request(self, operation):
        """The keywords for httpx."""
        query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
        drawn = {each["name"]: self.value(each["schema"]) for each in query if self._random.random() < 0.5}
        bodies = operation.get("requestBody", {}).get("content")
        if not bodies:
            return {"params": {name: str(value) for name, value in drawn.items()}}
        media = self._random.choice([*bodies, *list(bodies)[:1]])
        body = self.value(bodies[media]["schema"])
        if media == "application/json" or not isinstance(body, dict):
            return {"content": json.dumps(body)}
        files = [("files", file) for file in self._random.sample(FILES, self._random.choice([1, 1, 2]))]
        return {"files": files, "data": {name: str(value) for name, value in body.items() if name != "files"}}


def test_every_example_works(http, description, name):
    examples = 0
    for method, path, operation in operations(description):
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            own = f"{name}-{operation['operationId']}"
            if method != "put":
                ok(
                    http.post(
                        f"/v1/networks/{own}/store", json={"patterns": BARS, "labels": ["left", "comb"]}
                    )
                )
            [example] = resolved(description, body["schema"])["examples"]
            ok(answer := http.request(method, path.format(name=own), json=example))
            check_answer(description, operation, answer)
            examples += 1
    assert examples == 9


def test_seeded_requests_cause_no_500(http, description, service, name):
    client, drawer, successes = service.client(), RequestDrawer(description, seed=2027), Counter()
    kinds = {"hebb": {"rule": "hebb"}, "real": {"neurons": "real"}, "pairs": {"outputs": [[1, 0], [0, 1]]}}
    for method, path, operation in operations(description):
        for kind, options in kinds.items():
            client.store(
                f"{name}-{operation['operationId']}-{kind}", BARS, labels=["left", "comb"], **options
            )
        job = client.submit(f"{name}-{operation['operationId']}-hebb", BARS)
        is_plain = not operation.keys() & {"requestBody", "parameters"}
        for number in range(1 if is_plain else REQUESTS):
            network = f"{name}-{operation['operationId']}-{[*kinds, number][number % 4]}"
            url = path.format(name=network, id=job.id if number % 2 else number)
            answer = http.request(method, url, **(request := drawer.request(operation)))
            assert answer.status_code < 500, (method, url, request, answer.text)
            check_answer(description, operation, answer)
            successes[operation["operationId"]] += answer.is_success
            if answer.status_code == 202:
                ok(http.delete(f"/v1/jobs/{answer.json()['id']}"))
    assert all(successes.values()), successes


@pytest.mark.parametrize(
    ("body", "method"),
    [
        (schemas.StoreBody, "store"),
        (schemas.RecallBody, "recall_batch"),
        (schemas.EnergyBody, "energy_batch"),
        (schemas.ForgetBody, "forget"),
        (schemas.RetrainBody, "retrain"),
        (schemas.EvaluateBody, "evaluate"),
        (schemas.SetWeightsBody, "set_weights"),
        (schemas.SolveBody, "solve"),
    ],
)
def test_a_body_has_all_the_clients_keywords(body, method):
    keywords = set(inspect.signature(getattr(hopfield.AsyncClient, method)).parameters)
    options = {"recall_batch": hopfield.RecallOptions, "solve": SolveOptions}.get(method)
    keywords |= set(options.__annotations__ if options else ())
    assert set(body.model_fields) - {"shape"} == keywords - {"self", "name", "timeout", "options"}
