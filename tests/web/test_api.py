"""The HTTP API says what the client says."""

import io
import json
from urllib.parse import quote

import httpx
import numpy as np
import pytest
from PIL import Image

import hopfield
from hopfield_app.web.errors import _service_failure
from tests.rig import eventually, metrics
from tests.samples import signs

from .conftest import BARS, http_client, ok, refusal


def png(pixels):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(saved := io.BytesIO(), "png")
    return saved.getvalue()


def files(*named):
    return [("files", each) for each in named]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"update": "random", "top": 1},
        {"update": "random", "seed": 5, "trace": "flips", "temperature": [30, 10]},
        {"gain": [0.01, 0.1], "max_distance": 9, "max_shift": 1, "trace": True},
        {"known": [[True] * 8] * 4 + [[False] * 8] * 4, "external_input": [0.5] * 64},
    ],
)
def test_a_recall_equals_the_clients(http, service, name, rng, count, options):
    client, patterns = service.client(), signs(rng, 4, 64).reshape(4, 8, 8)
    client.store(name, patterns, rule="hebb", metadata=[{"row": row} for row in range(4)])
    probes = np.where(rng.random(patterns.shape) < 0.15, -patterns, patterns)[:count]
    answer = ok(http.post(f"/v1/networks/{name}/recall", json={"probes": probes.tolist(), **options}))
    assert answer["results"] == [each.to_dict() for each in client.recall_batch(name, probes, **options)]


def test_a_network_from_creation_to_deletion(http, name):
    path = f"/v1/networks/{name}"
    assert ok(http.post(f"{path}/store", json={"patterns": [], "shape": [2, 4]}))["network"]["shape"] == [
        2,
        4,
    ]
    ok(
        http.post(
            f"{path}/store", json={"patterns": BARS, "labels": ["left", 7], "metadata": [{"a": 1}, None]}
        )
    )
    assert ok(http.get(path)) in ok(http.get("/v1/networks"))["networks"]
    page = ok(http.get(f"{path}/patterns", params={"start": 1, "count": 5}))
    assert (page["labels"], page["patterns"]) == (["7"], [[[1, 0, 1, 0], [1, 0, 1, 0]]])
    assert ok(http.get(f"{path}/patterns", params={"labels": "left"}))["metadata"] == [{"a": 1}]
    [result] = ok(http.post(f"{path}/recall", json={"probes": [[1, 1, 1, 1] + [None] * 4]}))["results"]
    assert (result["label"], result["state"]) == ("left", BARS[0])

    assert ok(http.post(f"{path}/retrain", json={"rule": "hebb"}))["network"]["rule"] == "hebb"
    spins = 2 * np.array(BARS) - 1
    weights = spins.T @ spins - 2 * np.eye(8)
    assert ok(http.get(f"{path}/weights"))["matrix"] == weights.tolist()
    assert ok(http.get(f"{path}/weights?most_across=3"))["matrix"] == weights[::3, ::3].tolist()
    assert ok(http.post(f"{path}/energy", json={"states": BARS})) == {"energies": [-24, -24]}
    assert ok(http.post(f"{path}/evaluate"))["recall"][0] == 1

    assert ok(http.post(f"{path}/forget", json={"labels": ["left"]}))["network"]["pattern_count"] == 1
    assert http.delete(path).status_code == 204
    assert name in refusal(http.get(path), 404, "not_found")


def test_given_weights_and_pairs(http, name):
    ok(http.put(f"/v1/networks/{name}/weights", json={"matrix": [[0, 1], [-1, 0]], "thresholds": 0}))
    answer = ok(http.post(f"/v1/networks/{name}/recall", json={"probes": [[1, 1]], "update": "sync"}))
    assert answer["results"][0]["period"] == 4

    body = {"patterns": BARS, "outputs": [[1, 0], [0, 1]], "rule": "hebb", "thresholds": [0, [0.5, 0.5]]}
    ok(http.post(f"/v1/networks/{name}-pairs/store", json={**body, "names": {"outputs": ["a", "b"]}}))
    stored = ok(http.get(f"/v1/networks/{name}-pairs/patterns"))
    assert (stored["thresholds"], stored["names"]["outputs"]) == ([[0] * 8, [0.5, 0.5]], ["a", "b"])


@pytest.mark.parametrize("odd", ["a/b", "x/recall", "/", "%2F", "a b?c#d", "雪\n", "=..", ".", "..", "../v1"])
def test_any_name_works_in_a_path(http, service, odd):
    path = f"/v1/networks/{'=' if odd in ('.', '..') else ''}{quote(odd, safe='')}"
    ok(http.post(f"{path}/store", json={"patterns": BARS}))
    assert ok(http.get(path))["name"] == service.client().describe(odd).name == odd
    ok(http.delete(path))


def test_errors_keep_their_message_and_get_their_status(http, service, bars, name):
    with pytest.raises(hopfield.InvalidArgument) as expected:
        service.client().recall(name, [1, 0])
    answer = http.post(f"{bars}/recall", json={"probes": [[1, 0]]})
    assert refusal(answer, 400, "invalid_argument") == str(expected.value)
    refusal(http.post(f"{bars}/store", json={"patterns": BARS, "exist_ok": False}), 409, "conflict")
    refusal(http.post(f"{bars}/recall", json={"probes": BARS, "top": 10**6}), 413, "limit_exceeded")
    refusal(http.post(f"{bars}/recall", json={"probes": BARS, "known": [2] * 8}), 400, "invalid_argument")
    refusal(http.get(f"{bars}/recall"), 405, "method_not_allowed")
    refusal(http.get("/v1/networks/%FF"), 400, "invalid_argument")
    busy = _service_failure(hopfield.LimitExceeded("the queue is full", retry_after=1.2))
    assert (busy.status_code, busy.headers["retry-after"]) == (429, "2")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"probes": [[1, 0]', "the body: Invalid JSON"),
        ("", "probes: Field required"),
        ('{"probes": [[1, "0"]]}', "probes[0][1]: Input should be a valid number"),
        ('{"probes": [[1], [1, 0]]}', "differ in length"),
        ('{"probes": [1, 0]}', "put one in a list"),
        ('{"probes": [[1]], "temprature": 1}', "temprature: Extra inputs"),
        ('{"probes": [[1]], "update": "fast"}', "'sync'"),
        ('{"probes": %s}' % ("[" * 5000), "recursion limit"),
    ],
    ids=range(8),
)
def test_a_malformed_body_is_told_where(http, bars, body, message):
    assert message in refusal(http.post(f"{bars}/recall", content=body), 400, "invalid_argument")


def test_files_go_through_the_commands_readers(http, name):
    path, left = f"/v1/networks/{name}", np.tile([0, 0, 255, 255], (4, 1))
    uploaded = files(("../up/left.png", png(left)), ("C:\\pictures\\top.png", png(left.T)))
    ok(http.post(f"{path}/store", files=uploaded, data={"rule": "hebb"}))
    assert ok(http.get(f"{path}/patterns"))["labels"] == ["left", "top"]

    large = files(("large.png", png(left.repeat(3, 0).repeat(3, 1))))
    message = refusal(http.post(f"{path}/recall", files=large), 400, "invalid_argument")
    assert message.startswith("large.png: ")
    answer = ok(http.post(f"{path}/recall", files=large, data={"size": "4x4", "top": "1", "trace": "true"}))
    assert [(each["label"], len(each["nearest"])) for each in answer["results"]] == [("left", 1)]
    assert "'wide'" in refusal(
        http.post(f"{path}/read", files=large, data={"size": "wide"}), 400, "invalid_argument"
    )

    blank = ok(http.post(f"{path}/read", files=files(("blank.png", png(200 + np.eye(4))))))
    assert blank["notes"][0].startswith("'blank.png' reads as all off")
    for bad in ("..", "x" * 300 + ".png", "notes.exe", "broken.png"):
        refusal(http.post(f"{path}/store", files=files((bad, b"1"))), 400, "invalid_argument")


def test_a_table_of_real_values_has_its_gaps_filled(http, name):
    table = b"plant,height,soil\nfern,0.4,wet\noak,25,dry\nreed,2,wet\n"
    options = {"neurons": "real", "label": "plant"}
    report = ok(http.post(f"/v1/networks/{name}/store", files=files(("plants.csv", table)), data=options))
    assert report["network"]["similarity"] == "scaled"
    probe = files(("probe.csv", b"soil,height\ndry,\n"))
    assert ok(http.post(f"/v1/networks/{name}/read", files=probe))["probes"][0][0] is None
    [result] = ok(http.post(f"/v1/networks/{name}/recall", files=probe))["results"]
    assert (result["nearest"][0]["label"], result["state"][0]) == ("oak", 25)
    unseen = files(("probe.csv", b"soil,height\nloam,2\n"))
    assert "'loam'" in ok(http.post(f"/v1/networks/{name}/recall", files=unseen))["notes"][0]


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ({"kind": "maxcut", "edges": [[0, 1], [1, 2], [2, 3], [3, 0]]}, 4),
        ({"kind": "qubo", "Q": [[1, -3], [0, 1]], "offset": 10}, 9),
        ({"kind": "ising", "h": [1, 0], "J": [[0, 1, -2]]}, -3),
    ],
)
def test_solve(http, problem, value):
    assert ok(http.post("/v1/solve", json={"problem": problem, "runs": 8}))["value"] == value


def test_a_problem_file_is_solved_as_a_job(http):
    triangle = files(("triangle.txt", b"3 3\n1 2 1\n2 3 1\n1 3 5\n"))
    assert "'maxcut'" in refusal(
        http.post("/v1/solve", files=triangle, data={"format": "rudy"}), 400, "invalid_argument"
    )
    job = ok(http.post("/v1/jobs/solve", files=triangle, data={"format": "maxcut", "runs": "8"}))
    assert ok(http.get(f"/v1/jobs/{job['id']}/result"))["value"] == 6
    status = ok(http.get(f"/v1/jobs/{job['id']}"))
    assert (status["state"], status["best_value"]) == ("done", 6)
    ok(http.delete(f"/v1/jobs/{job['id']}"))
    refusal(http.get(f"/v1/jobs/{job['id']}"), 404, "not_found")


def test_a_caller_that_leaves_stops_its_work(http, service):
    def cancelled():
        return metrics(service.servers[0]).get("hopfield_calls_total{code=CANCELLED}{method=Solve}", 0)

    before = cancelled()
    endless = {"problem": {"kind": "maxcut", "edges": [[0, 1]]}, "time_limit": 200}
    with pytest.raises(httpx.ReadTimeout):
        http.post("/v1/solve", content=json.dumps(endless), timeout=3)
    eventually(lambda: cancelled() > before)


def test_health_follows_the_server(http, rig, service):
    assert ok(http.get("/healthz")) == {"serving": True}
    heartbeat = rig.folder / "heartbeat"
    with http_client(
        rig.web("--heartbeat-file", heartbeat, target=f"127.0.0.1:{rig.new_port()}").url
    ) as lost:
        refusal(lost.get("/healthz"), 503, "unavailable")
        assert "cannot reach" in refusal(lost.get("/v1/networks"), 503, "unavailable")
    assert not heartbeat.exists()
    rig.web("--heartbeat-file", heartbeat, target=service.target)
    eventually(heartbeat.exists)
