"""Catalogues from the commands: replacing, metadata, codes in hex, paging and empty networks."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from hopfield import Client, InvalidArgument, unpack
from hopfield_app import read
from tests.app.conftest import written

CODES = ["00ff00ff00ff00ff", "1234567890123456", "f0f0f0f0f0f0f0f0"]
HASHES = f"name,phash,owner,year\na,{CODES[0]},Zoë,007\nb,{CODES[1]},=me,\nc,{CODES[2]},,\n"


@pytest.fixture
def hashes(command, name):
    assert (
        command("store", name, written("hashes.csv", HASHES), "--hex", "--metadata", "owner,year").code == 0
    )
    return name


@pytest.mark.parametrize(
    ("file", "text", "labels"),
    [
        ("t.txt", "{}\n{}\n{}\n", None),
        ("t.txt", "{}  a.png\n0x{}  b.png\n{}  c.png\n", ["a.png", "b.png", "c.png"]),
        ("t.csv", "id,face\n1,{}\n2,{}\n3,{}\n", ["1", "2", "3"]),
        ("t.json", '["{}", "{}", "{}"]', None),
        ("t.json", '{{"a": "{}", "b": "{}", "c": "{}"}}', ["a", "b", "c"]),
    ],
)
def test_codes_in_hex(here, file, text, labels):
    codes = read(written(file, text.format(*CODES)), hex=True)
    assert (codes.states.tolist(), codes.labels) == (unpack(CODES).tolist(), labels)


@pytest.mark.parametrize(("code", "reason"), [("ff00ff00ff00ff", "leading zeros"), ("1.23457E+15", "digits")])
def test_a_bad_code_is_refused_with_its_line(here, code, reason):
    for lines, place in (([CODES[0], code], 3), ([code, CODES[0], CODES[1]], 2)):
        with pytest.raises(InvalidArgument, match=f"line {place}, column 'hash' .*{reason}"):
            read(written("t.csv", "\n".join(["hash", *lines])), hex=True)


def test_metadata_comes_back(command, memory, hashes):
    metadata = [{"owner": "Zoë", "year": "007"}, {"owner": "=me"}, None]
    assert command("show", hashes, "--json").json["metadata"] == metadata
    assert [
        each["metadata"] for each in command("recall", hashes, "hashes.csv", "--hex", "--json").json
    ] == metadata
    ran = command("recall", hashes, "hashes.csv", "--hex", "--out", "out.csv")
    assert 'metadata: {"owner": "Zoë", "year": "007"}' in ran.out
    assert [row["metadata.owner"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == [
        "Zoë",
        "'=me",
        "",
    ]
    assert '{"owner": "=me"}' in command("show", hashes, "--out", "all.csv").out
    assert command("store", f"{hashes}-copy", "all.csv").code == 0
    assert memory.patterns(f"{hashes}-copy").metadata == metadata


def test_probes_may_have_the_columns_of_metadata(command, name):
    table = written("t.csv", "name,a,b,price,url\nx,1,0,9.5,u\ny,0,1,3,v\n")
    assert command("store", name, table, "--metadata", "price,url").code == 0
    assert [each["metadata"]["price"] for each in command("recall", name, table, "--json").json] == [
        "9.5",
        "3",
    ]


def test_metadata_by_label(command, memory, shapes, caplog):
    about = written("about.json", json.dumps({"heart": {"sizes": [1, 2.5]}, "absent": {}}))
    assert command("store", shapes, "shapes", "--replace", "--metadata", about).code == 0
    assert memory.patterns(shapes, labels="heart").metadata == [{"sizes": [1, 2.5]}]
    assert "has no metadata for" in caplog.text
    command("store", shapes, "shapes/cat.png", "--metadata", about).failed(3, "about.json", "'cat'")
    command("store", shapes, "shapes", "--metadata", written("list.json", "[{}]")).failed(
        3, "an object for each"
    )


def test_replace_and_forget(command, memory, hashes):
    assert command("store", hashes, written("new.csv", f"b,{'a' * 16}\n"), "--hex", "--replace").code == 0
    stored = memory.patterns(hashes)
    assert (stored.labels, stored.network.version) == (["a", "c", "b"], 2)
    assert stored.patterns[2].tolist() == unpack("a" * 16).tolist()
    command("store", hashes, written("bare.txt", "b" * 16), "--hex", "--replace").failed(3, "--label")
    command("forget", hashes, "a", "never").failed(4)
    assert (
        command("forget", hashes, "a", "never", "--missing-ok", "--json").json["network"]["pattern_count"]
        == 2
    )


def test_show_fetches_only_a_page(command, memory, name, rng, monkeypatch):
    memory.store(name, rng.random((500, 64)) < 0.5, labels=[f"p{row}" for row in range(500)])
    fetched, patterns = [], Client.patterns

    def counting(*arguments, **options):
        fetched.append(stored := patterns(*arguments, **options))
        return stored

    monkeypatch.setattr(Client, "patterns", counting)
    assert "476 more: --start 24" in command("show", name).out
    assert command("show", name, "--start", 498, "--count", 5, "--json").json["labels"] == ["p498", "p499"]
    assert command("show", name, "p7", "p300", "--json").json["labels"] == ["p7", "p300"]
    assert max(map(len, fetched)) <= 25
    command("show", name, "never").failed(4, "never")
    command("show", name, "--start", 500).failed(4, "500")


def test_show_tells_counts(command, memory, name):
    memory.store(name, [[1, 0], [1, 0], [0, 1]], labels=["a", "a", "b"])
    assert "a ×2" in command("show", name).out


@pytest.mark.parametrize(
    ("options", "shape"), [(["6"], (6,)), (["3x2"], (2, 3)), (["2x1x3", "--neurons", "real"], (1, 2, 3))]
)
def test_an_empty_network(command, memory, name, options, shape):
    assert command("create", name, *options, "--json").json["network"]["shape"] == list(shape)
    np.save("probe.npy", np.ones((1, *shape)))
    assert "unfamiliar" in command("recall", name, "probe.npy", "--out", "out.csv").out
    assert "0 patterns" in command("show", name).out
    assert command("store", name, "probe.npy").out.startswith("Stored 1.")
    command("create", name, *options).failed(5)


def test_an_empty_network_takes_its_columns_from_a_table(command, memory, name):
    table = written("t.csv", "name,h,soil\nx,1.5,sand\ny,2,clay\n")
    network = command("create", name, "--like", table, "--neurons", "real", "--json").json["network"]
    assert (network["pattern_count"], network["similarity"]) == (0, "scaled")
    [result] = command(
        "recall", name, written("gap.csv", "h,soil\n,sand\n"), "--json", "--out", "out.csv"
    ).json
    assert (result["familiarity"], result["state"][1:]) == ("unfamiliar", [0, 1])
    assert Path("out.csv").read_text().splitlines()[1] == ",sand,unfamiliar,,"
    assert command("store", name, written("one.csv", "name,soil,h\nz,sand,4\n")).code == 0
    assert memory.patterns(name).patterns.tolist() == [[4, 0, 1]]
