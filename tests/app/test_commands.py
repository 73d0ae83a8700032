"""The client commands, run in this process."""

import io
from pathlib import Path

import numpy as np
import pytest
import trustme
from PIL import Image

import hopfield
from hopfield_app import read
from hopfield_app.commands import recall
from hopfield_app.commands.program import CLIENT_COMMANDS
from hopfield_app.noise import damaged
from tests.app.conftest import drawing, written
from tests.samples import signs

CASES = "fever,cough,rash,sneeze,flu,cold\n1,1,0,0,1,0\n0,1,0,1,0,1\n"
SWAP = "0,-1\n-1,0\n"


def test_store_then_recall(command, shapes):
    name = f"{shapes}-again"
    assert command("store", name, "shapes").out.startswith("Stored 8.")
    assert "skipped 1 repeat" in command("store", name, "shapes/cat.png").out
    ran = command("recall", name, "shapes/cat.png", "--noise", 0.125, "--out", "cat.png")
    assert "recalled cat: stable" in ran.out
    assert "cat at distance 8 of 64 neurons" in ran.out
    assert np.array_equal(read("cat.png").states, [drawing("cat")])
    rows = ["".join("██" if on else "  " for on in row) for row in drawing("cat")]
    assert [line[18:34] for line in ran.out.splitlines()[1:9]] == rows


def test_store_names_the_patterns_that_do_not_hold(command, shapes):
    report = command("store", f"{shapes}-hebb", "shapes", "--rule", "hebb", "--json").json
    assert "heart" in report["unstable"]
    assert "will not be recalled" in command("retrain", shapes, "hebb").out


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"update": "random", "seed": 5, "max_iterations": 1, "top": 1},
        {"update": "sync", "tolerance": 20},
        {"gain": 3.0},
        {"max_distance": 3, "max_shift": 1},
    ],
)
def test_json_is_the_clients_result(command, shapes, memory, options):
    memory.retrain(shapes, "ridge")
    probe = damaged(drawing("tree")[np.newaxis], 0.3, 1)[0]
    push = np.linspace(-0.1, 0.1, 64)
    np.save("probe.npy", probe)
    np.save("push.npy", push)
    flags = [each for key, value in options.items() for each in (f"--{key.replace('_', '-')}", value)]
    [got] = command("recall", shapes, "probe.npy", "--external-input", "push.npy", "--json", *flags).json
    wanted = memory.recall(shapes, probe, external_input=push, **options)
    assert got == {"probe": "probe", **wanted.to_dict()}


def test_a_mask_hides_part_of_a_picture(command, shapes):
    Image.fromarray(np.arange(64).reshape(8, 8) >= 32).save("top.png")
    ran = command("recall", shapes, "shapes/cat.png", "--known", "top.png")
    assert "cat at distance 0 of 32 known neurons" in ran.out
    assert ran.out.count("░") == 4 * 16


def test_pairs_both_ways(command, name):
    command("store", name, written("cases.csv", CASES), "--outputs", "flu,cold")
    written("probes.csv", "name,fever,cough,rash,sneeze\nfirst,,,0,1\n")
    [result] = command("recall", name, "probes.csv", "--json", "--out", "out.npy").json
    assert (result["probe"], result["label"], result["output"]) == ("first", "cold", [0, 1])
    assert np.load("out.npy").tolist() == [[0, 1]]
    assert "on: cough, sneeze" in command("recall", name, "probes.csv").out
    results = command("recall", name, "cases.csv", "--columns", "flu,cold", "--reverse", "--json").json
    assert [each["output"] for each in results] == [[1, 1, 0, 0], [0, 1, 0, 1]]


def test_thresholds_of_pairs(command, name, memory):
    store = ["store", name, written("cases.csv", CASES), "--outputs", "5:6", "--rule", "hebb", "--thresholds"]
    command(*store, written("short.csv", "1,2,3,4\n")).failed(3, "then 2 for the outputs")
    assert command(*store, written("all.csv", "1,2,3,4,5,6\n")).code == 0
    assert [each.tolist() for each in memory.patterns(name).thresholds] == [[1, 2, 3, 4], [5, 6]]


def test_given_weights_oscillate(command, name):
    command("store", name, "--weights", written("w.csv", SWAP))
    ran = command("recall", name, written("probe.csv", "1,1\n"), "--update", "sync")
    assert "oscillating with period 2" in ran.out
    assert sorted(line.split()[-1] for line in ran.out.splitlines() if line.startswith("cycle")) == [
        "··",
        "██",
    ]
    assert command("energy", name, "probe.csv", "--json").json == [{"probe": "1", "energy": 1}]


def test_a_large_recall_is_a_job_with_the_same_results(command, memory, name, rng):
    patterns = signs(rng, 4, 64)
    memory.store(name, patterns, labels=list("abcd"))
    probes = damaged(np.tile(patterns, (recall.JOB_PROBES // 4, 1)), 0.1, 0)
    np.save("probes.npy", probes)
    ran = command("recall", name, "probes.npy", "--out", "out.csv")
    assert f"{len(probes):,} probes: {len(probes):,} stable" in ran.out
    batch, out = memory.recall_batch(name, probes), read("out.csv")
    assert np.array_equal(out.states, batch.states)
    assert out.labels == batch.labels.tolist()
    assert not [job for job in memory.list_jobs() if job.network == name]


def test_jobs_are_listed_and_deleted(command, memory, shapes):
    job = memory.submit(shapes, [drawing("cat")] * 3)
    job.result()
    [listed] = [each for each in command("jobs", "--json").json if each["network"] == shapes]
    assert (listed["id"], listed["state"], listed["done"]) == (job.id, "done", 3)
    assert [job.id, shapes, "done", "3", "3"] in [
        line.split()[:5] for line in command("jobs").out.splitlines()
    ]
    command("delete-job", job.id, "mistyped").failed(4)
    assert command("delete-job", job.id).out == "Deleted 1 job.\n"
    assert job.id not in command("jobs").out


def test_ctrl_c_cancels_the_job(command, memory, name, rng, monkeypatch):
    weights = rng.integers(-5, 6, (64, 64))
    memory.set_weights(name, weights - weights.T)
    np.save("probes.npy", signs(rng, recall.JOB_PROBES, 64))
    jobs = []

    def interrupt(job):
        jobs.append(job.id)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(hopfield.Job, "status", interrupt)
        ran = command("recall", name, "probes.npy", "--update", "random", "--max-iterations", 1_000_000)
    assert (ran.code, ran.err) == (130, "")
    assert memory.job(*jobs).status().state == "cancelled"


def test_look_and_forget(command, shapes):
    assert command("forget", shapes, "cat", "tree", "--json").json["network"]["pattern_count"] == 6
    assert command("show", shapes, "--json").json["labels"] == [
        "heart",
        "house",
        "arrow",
        "note",
        "anchor",
        "moon",
    ]
    assert [each["shape"] for each in command("list", "--json").json if each["name"] == shapes] == [[8, 8]]
    evaluation = command("evaluate", shapes, "--noise", "0,0.5", "--probes", 50, "--json").json
    assert evaluation["recall"][0] == 1 > evaluation["recall"][1]


@pytest.mark.parametrize(("typed", "deleted"), [("y\n", True), ("\n", False), ("", False)])
def test_delete_asks_first(command, shapes, monkeypatch, typed, deleted):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert command("delete", shapes).code == (0 if deleted else 1)
    assert command("delete", shapes, "--yes").code == (4 if deleted else 0)


def test_the_film_strip_shows_the_run(command, name, drawn):
    command("store", name, "--weights", written("w.csv", SWAP))
    probe = written("probe.csv", "1,1\n")
    [result] = command("recall", name, probe, "--update", "sync", "--trace", "run.svg", "--json").json
    _, *frames, curve = drawn[0].axes
    dark = [each.images[0].get_array()[0, :, 0] < 0.5 for each in frames]
    assert np.array_equal(dark, [[True, True], [False, False], [True, True]])
    assert all("cycle" in each.get_title() for each in frames)
    assert curve.lines[0].get_ydata().tolist() == result["trace"]["energies"]
    assert b"<svg" in Path("run.svg").read_bytes()


def test_plots_show_the_network(command, shapes, memory, drawn):
    command("show", shapes, "--plot", "patterns.png", "--plot-weights", "weights.pdf")
    evaluation = command("evaluate", shapes, "--probes", 20, "--plot", "noise.png", "--json").json
    patterns, weights, noise = drawn
    assert [axes.get_title() for axes in patterns.axes[1:]] == memory.patterns(shapes).labels
    assert np.array_equal(weights.axes[1].images[0].get_array(), memory.get_weights(shapes).matrix)
    assert noise.axes[1].lines[0].get_ydata().tolist() == evaluation["recall"]
    assert Image.open("noise.png").format == "PNG"


def test_options_come_from_the_environment(command, shapes, monkeypatch):
    monkeypatch.setenv("HOPFIELD_JSON", "1")
    monkeypatch.setenv("HOPFIELD_NOISE", "0.25")
    assert command("recall", shapes, "shapes/moon.png").json[0]["nearest"][0]["distance"] == 16


def test_each_failure_has_its_code(command, shapes):
    command("recall", shapes, "shapes", "--loud").failed(2, "--loud", "hopfield recall --help")
    command("recall", shapes, "shapes", "--noise", 10).failed(2, "from 0 to 1")
    command("store", shapes).failed(2, "--weights")
    command("recall", shapes, "absent\x1b.png").failed(3, r"absent\x1b.png", "No such file")
    command("show", f"{shapes}-absent").failed(4)
    command("create", shapes, "8x8").failed(5, "already")
    command("recall", shapes, "shapes/cat.png", "--top", 10**6).failed(6)


def test_tokens_tls_and_absent_servers(command, rig, monkeypatch):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path("ca.pem")
    certificate.private_key_and_cert_chain_pem.write_to_path("server.pem")
    pem = Path("server.pem").resolve()
    rig.single().start("--token", "a-token-for-this-test", "--tls-cert", pem, "--tls-key", pem, workers=0)
    monkeypatch.setenv("HOPFIELD_TARGET", rig.target)
    assert command("list", "--tls-ca", "ca.pem", "--token", "a-token-for-this-test", "--json").json == []
    command("list", "--tls-ca", "ca.pem").failed(7)
    command("list", "--tls").failed(8, "cannot reach")


@pytest.mark.parametrize("name", [name for panel in CLIENT_COMMANDS.values() for name in panel])
def test_help_has_examples(command, name):
    assert f"  hopfield {name} " in command(name, "--help").out


def test_a_network_remembers_cropping(command, memory, shapes):
    def on_a_page(label, zoom, corner):
        page = Image.new("1", (90, 70), 1)
        page.paste(Image.fromarray(np.kron(drawing(label), np.ones((zoom, zoom))) == 0), corner)
        page.save(f"{label}.png")
        return f"{label}.png"

    name = f"{shapes}-cropped"
    command("store", name, "shapes", "--crop").failed(3, "--size")
    command("store", name, written("t.csv", "1,0\n"), "--crop").failed(2, "none of the files is a picture")
    assert command("store", name, on_a_page("cat", 2, (3, 3)), "--size", "8x8", "--crop").code == 0
    assert command("store", name, on_a_page("anchor", 5, (40, 9))).code == 0
    assert memory.describe(name).cropped
    assert np.array_equal(memory.patterns(name).patterns, [drawing("cat"), drawing("anchor")])
    [result] = command("recall", name, on_a_page("cat", 7, (30, 1)), "--json").json
    assert (result["label"], result["nearest"][0]["distance"]) == ("cat", 0)
    command("store", shapes, "cat.png", "--crop").failed(3, "not cropped")
