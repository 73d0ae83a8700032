"""What only a process of its own can show: the demo, the examples, pipes and imports."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from hopfield_app import read
from hopfield_app.drawings import drawings
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.stack import HOPFIELD

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.usefixtures("here")


def finished(*command, **environment):
    return subprocess.run(
        command, env=plain_environment() | environment, capture_output=True, encoding="utf-8"
    )


def test_the_demo(here):
    ran = finished(*HOPFIELD, "demo", "--out", "shapes", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert ran.returncode == 0, ran.stderr
    for phrase in (
        "auto (dense), recalls 8 of 8",
        "ridge, recalls 8 of 8",
        "hebb, recalls 2 of 8",
        "oscillating with period 4",
        "unstable after 5",
    ):
        assert phrase in ran.stdout
    assert ran.stdout.count("unfamiliar") == 3
    assert sorted(read("shapes").labels) == sorted(drawings().labels)
    inside = [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(here)]
    assert inside == [psutil.Process()]


@pytest.mark.parametrize(
    ("example", "lines"),
    [
        (
            "restore_pictures.py",
            ["heart with 11 pixels wrong -> heart", "half a cat -> cat", "chessboard -> unfamiliar"],
        ),
        ("diagnosis.py", ["diagnosis: overwatering", "mites look like: yellow leaves, webs, spots"]),
        (
            "catalogue.py",
            [
                "before opening: not one of ours",
                "a kettle: K-1, kettle at 30",
                "a bicycle: not one of ours",
                "the new kettle: K-1, red kettle at 35",
                "the old kettle: not one of ours",
                "prices: 20 None",
            ],
        ),
        ("max_cut.py", ["12 of 15 edges are cut"]),
        ("queens.py", ["24 queens, 0 attacks"]),
        # The shortest of all 181,440 tours.
        ("tour.py", ["10 cities in 338.6 km"]),
        ("scanned_letters.py", ["26 of 26 letters named"]),
        (
            "asyncio_service.py",
            [
                "1110111100000010 -> start at distance 2",
                "0000000000000000 -> unknown code",
                "101 -> that is not 16 bits",
            ],
        ),
    ],
)
def test_the_examples(service, example, lines):
    ran = finished(sys.executable, EXAMPLES / example, service.target)
    assert set(lines) <= set(ran.stdout.splitlines()), ran.stderr


def test_the_example_of_grey_pictures(here):
    ran = finished(sys.executable, EXAMPLES / "restore_grey_pictures.py", here)
    assert ran.stdout.splitlines() == [
        "60 of 60 restored exactly from noise",
        "60 of 60 restored exactly from their top halves",
        "0 of 20 strangers taken for stored pictures",
    ], ran.stderr
    originals, noisy, restored, _, completed = np.split(np.asarray(Image.open("restored.png")), 5)
    assert np.array_equal(originals, restored)
    assert np.array_equal(originals, completed)
    assert not np.array_equal(originals, noisy)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_is_no_error(service, memory, name, form):
    memory.store(name, [[1, 0]])
    np.save("probes.npy", np.ones((100, 2)))
    arguments = [*HOPFIELD, "recall", name, "probes.npy", "--target", service.target, *form]
    with subprocess.Popen(
        arguments, env=plain_environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_client_commands_load_no_heavy_library(service):
    ran = finished(*HOPFIELD, "list", "--target", service.target, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"matplotlib", "PIL", "numba", "scipy", "python_calamine", "redis"}


def test_a_bare_install_names_the_extra():
    hide = "import sys; sys.modules.update(dict.fromkeys(['typer', 'rich', 'PIL', 'matplotlib']))"
    ran = finished(sys.executable, "-c", f"{hide}; from hopfield_app.__main__ import main; main()", "list")
    assert ran.returncode == 1
    assert ran.stderr.endswith('pip install "hopfield-service[cli]"\n')
