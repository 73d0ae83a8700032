"""The plots that the commands make. Each shows itself in a notebook, and `save` writes it to a file."""

from hopfield_app.extras import needs

with needs("cli"):
    from hopfield_app.display.animation import Animation, animate_runs
    from hopfield_app.display.figures import Plot
    from hopfield_app.display.film import plot_runs
    from hopfield_app.display.plots import plot_evaluation, plot_patterns, plot_solution, plot_weights

__all__ = [
    "Animation",
    "Plot",
    "animate_runs",
    "plot_evaluation",
    "plot_patterns",
    "plot_runs",
    "plot_solution",
    "plot_weights",
]
