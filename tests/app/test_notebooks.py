"""Results, evaluations and solutions as Jupyter shows them."""

import base64
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from hopfield import MaxCut

MARKUP = '<script>alert("x")</script> & <img src=x onerror=y>'
TAGS = {"div", "p", "b", "img", "table", "thead", "tbody", "tr", "th", "td"}


class Shown(HTMLParser):
    """The texts, pictures and curves that a value shows, in nothing but the expected elements."""

    def __init__(self, value):
        super().__init__()
        self.texts, self.pictures, self.curves = [], [], []
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        if tag == "img":
            kind, data = re.fullmatch("data:image/(.*);base64,(.*)", dict(attributes)["src"]).groups()
            file = io.BytesIO(base64.b64decode(data))
            if kind == "png":
                self.pictures.append(np.asarray(Image.open(file)))
            else:
                lines = ElementTree.parse(file).iterfind("{*}polyline")
                self.curves += [
                    np.array([p.split(",") for p in each.get("points").split()], float) for each in lines
                ]

    def handle_data(self, data):
        self.texts.append(data)


def dark(picture):
    return picture[..., 0] < 128


def test_a_result_shows_its_run(memory, name, rng):
    patterns = rng.random((3, 6, 9)) < 0.5
    memory.store(name, patterns, labels=[MARKUP, "b\n", "c"], metadata=[{MARKUP: MARKUP}, {}, {}])
    probe = patterns[0] ^ np.eye(6, 9, dtype=bool)
    result = memory.recall(name, probe, trace=True)
    shown = Shown(result)
    assert np.array_equal(list(map(dark, shown.pictures)), result.trace.states)
    assert shown.texts[0] == f"familiar: {MARKUP}"
    assert (shown.texts.count(MARKUP), shown.texts.count("b\\n")) == (3, 1)
    # An SVG counts its rows downwards, so a falling energy has rising rows.
    assert np.array_equal(np.sign(np.diff(shown.curves[0][:, 1])), -np.sign(np.diff(result.trace.energies)))


def test_real_pictures_keep_their_colours(memory, name, rng):
    pixels = rng.integers(0, 256, (2, 4, 5, 3))
    memory.store(name, pixels / 255, neurons="real", outputs=[[-1.5, 2], [0, 0]])
    state, output = Shown(memory.recall(name, pixels[0] / 255)).pictures
    assert np.array_equal(state, pixels[0])
    assert dark(output).tolist() == [[False, True]]


def test_a_batch_shows_its_first_rows(memory, name, rng):
    patterns = rng.random((50, 40)) < 0.5
    memory.store(name, patterns, labels=[f"{MARKUP}{row}" for row in range(50)])
    shown = Shown(memory.recall_batch(name, patterns))
    assert (shown.texts[0], shown.texts[-1]) == ("50 results: 50 stable, 50 familiar", "… and 30 more")
    assert np.array_equal([dark(each).ravel()[:40] for each in shown.pictures], patterns[:20])
    assert Shown(memory.recall_batch(name, patterns[:0])).texts == ["no results"]


def test_an_evaluation_shows_its_curves(memory, name):
    memory.store(name, np.tri(4, 64, 30), labels=[MARKUP, "b", "c", "d"])
    shown = Shown(memory.evaluate(name, noise=[0.4, 0, 0.2], probes=20))
    recall = shown.curves[0]
    assert (len(shown.curves), list(np.argsort(recall[:, 0]))) == (4, [0, 1, 2])
    assert recall[0, 1] < recall[2, 1]
    assert MARKUP in shown.texts


def test_a_solution_shows_its_value_and_variables(memory):
    solution = memory.solve(MaxCut({(MARKUP, "b"): 2, ("b", "c"): 1}), runs=1)
    shown = Shown(solution)
    assert (shown.texts[0], len(shown.curves)) == ("value 3", 1)
    assert dark(shown.pictures[0]).ravel().tolist() == (solution.state > 0).tolist()
    assert MARKUP in shown.texts
