"""The plots as public functions."""

import io
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageSequence

from hopfield import InvalidArgument, MaxCut
from hopfield_app import plots
from hopfield_app.display.animation import MOST_FRAMES, Moments
from hopfield_app.display.figures import state_colours
from hopfield_app.display.film import traced_runs
from tests.app.conftest import drawing


def texts(plot):
    return [each.get_text() for each in plot.findobj(matplotlib.text.Text)]


def test_a_run_is_plotted_from_a_result_or_a_batch(memory, shapes):
    probe = drawing("heart") ^ np.eye(8, dtype=np.int8)
    result = memory.recall(shapes, probe, trace=True)
    plot = plots.plot_runs(result, names=["$smudge$"])
    shown = [image.get_array() for axes in plot.axes for image in axes.images]
    assert np.array_equal(shown, [state_colours(state) for state in result.trace.states])
    assert "$smudge$ → recalled heart" in texts(plot)
    assert "2 → recalled heart" in texts(
        plots.plot_runs(memory.recall_batch(shapes, [probe] * 2, trace=True))
    )
    with pytest.raises(InvalidArgument, match="trace=True"):
        plots.plot_runs(memory.recall(shapes, probe))


def test_each_plot_shows_and_saves_itself(memory, shapes):
    font_size = matplotlib.rcParams["font.size"]
    made = {
        "heart": plots.plot_patterns(memory.patterns(shapes)),
        "weight": plots.plot_weights(memory.describe(shapes), memory.get_weights(shapes)),
        "neurons flipped": plots.plot_evaluation(memory.evaluate(shapes, noise=[0.1], probes=5)),
        "The best value found: 1": plots.plot_solution(memory.solve(MaxCut([(0, 1, 1)]), runs=1)),
    }
    for text, plot in made.items():
        assert text in texts(plot)
        assert Image.open(io.BytesIO(plot._repr_png_())).format == "PNG"
    plot.save("plot.svg")
    assert "<svg" in Path("plot.svg").read_text()
    with pytest.raises(InvalidArgument, match=r"\.png"):
        plot.save("plot.doc")
    assert matplotlib.rcParams["font.size"] == font_size


@pytest.mark.parametrize(("update", "counts"), [("sequential", list(range(9))), ("sync", [0, 8])])
def test_an_animation_shows_only_states_that_the_run_was_in(memory, name, rng, update, counts):
    pattern = rng.random((8, 8)) < 0.5
    memory.store(name, [pattern], rule="hebb")
    result = memory.recall(name, pattern ^ np.eye(8, dtype=bool), update=update, trace="flips")
    moments = Moments.of(*traced_runs(result, None, None, None))
    states = [moments.state(moment) for moment in range(len(counts))]
    assert moments.counts.tolist() == counts
    assert [np.count_nonzero(state != pattern) for state in states] == [8 - count for count in counts]
    assert moments.energies == pytest.approx(memory.energy_batch(name, states))


def test_a_trace_is_a_gif_flip_by_flip(command, shapes):
    [result] = command(
        "recall", shapes, "shapes/heart.png", "--noise", 0.2, "--trace", "run.gif", "--json"
    ).json
    assert Image.open("run.gif").n_frames == 1 + len(result["trace"]["flips"]) > 10
    # Unharmed pictures flip nothing, and there are more of them than are drawn.
    assert command("recall", shapes, "shapes", "--trace", "still.gif").code == 0
    assert Image.open("still.gif").n_frames == 2


def test_a_long_run_is_thinned(memory, name, rng):
    pattern = rng.random(2000) < 0.5
    memory.store(name, [pattern], rule="hebb")
    result = memory.recall(name, pattern ^ (rng.random(2000) < 0.2), trace="flips")
    moments = Moments.of(*traced_runs(result, None, None, None))
    assert len(moments.counts) == MOST_FRAMES
    assert np.array_equal(moments.state(-1), pattern)


def test_real_values_are_animated_by_iteration(memory, name):
    red, blue = np.broadcast_to(np.eye(3)[[0, 2], None, None], (2, 4, 4, 3))
    memory.store(name, [red, blue], neurons="real")
    animation = plots.animate_runs(memory.recall(name, 0.6 * red + 0.4 * blue, trace="flips"))
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(animation.gif)))
    assert [frame.convert("RGB").getpixel((110, 150)) for frame in frames] == [
        (153, 0, 102),
        (255, 0, 0),
        (255, 0, 0),
    ]
    assert animation._repr_html_().startswith('<img src="data:image/gif;base64,')


def test_no_patterns_make_no_plot(memory, shapes):
    with pytest.raises(InvalidArgument, match="no patterns"):
        plots.plot_patterns(memory.patterns(shapes, start=8))
