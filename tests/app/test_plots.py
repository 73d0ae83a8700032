"""The plots as public functions."""

import io
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

from hopfield import InvalidArgument, MaxCut
from hopfield_app import plots
from hopfield_app.display.figures import state_colours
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


def test_no_patterns_make_no_plot(memory, shapes):
    with pytest.raises(InvalidArgument, match="no patterns"):
        plots.plot_patterns(memory.patterns(shapes, start=8))
