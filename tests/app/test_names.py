"""Tables are matched to a network by the names of their columns."""

from pathlib import Path

import pytest

from tests.app.conftest import written


@pytest.fixture
def clinic(command, name):
    cases = written("cases.csv", "fever,cough,rash,flu,pox\n1,1,0,1,0\n0,0,1,0,1\n")
    assert command("store", name, cases, "--outputs", "flu,pox").code == 0
    return name


def test_probes_and_states_are_read_by_name(command, clinic):
    probes = written("probes.csv", "Rash,cough,fever\n1,,0\n0,1,\n")
    assert [each["label"] for each in command("recall", clinic, probes, "--json").json] == ["pox", "flu"]
    assert (
        command("energy", clinic, written("state.csv", "rash,fever,cough\n0,1,1\n"), "--json").json[0][
            "energy"
        ]
        == -3
    )
    [back] = command("recall", clinic, written("back.csv", "pox,flu\n1,0\n"), "--reverse", "--json").json
    assert back["output"] == [0, 0, 1]


def test_additions_are_read_by_name_and_copies_keep_the_names(command, clinic):
    more = written("more.csv", "label,pox,flu,rash,fever,cough\nboth,0,1,1,1,0\n")
    assert command("store", clinic, more, "--outputs", "2:3").code == 0
    command("export", clinic, "clinic.hopfield")
    command("import", f"{clinic}-copy", "clinic.hopfield")
    command("show", f"{clinic}-copy", "--out", "all.csv")
    header, *_, last = Path("all.csv").read_text().splitlines()
    assert (header, last) == ("label,fever,cough,rash,flu,pox", "both,1,0,1,1,0")


def test_other_names_are_refused_unless_they_are_listed(command, clinic):
    probes = written("probes.csv", "spots,cough,fever\n1,0,0\n")
    command("recall", clinic, probes).failed(3, "'rash', 'spots'", "--columns")
    command("recall", clinic, probes, "--columns", "spots,cough,fever").failed(3, "in the order")
    assert (
        command("recall", clinic, probes, "--columns", "fever,cough,spots", "--json").json[0]["label"]
        == "pox"
    )
