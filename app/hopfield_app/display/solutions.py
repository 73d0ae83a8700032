"""A solve's result, in words."""

from hopfield import MaxCut, Problem, Solution
from hopfield_app.display.terminal import say
from hopfield_app.wording import counted

MOST_VARIABLES = 100
MOST_VALUES = 10


def goal_of(problem: Problem | str) -> str:
    """What is sought. It shows, too, how a file was read."""
    if isinstance(problem, str):
        return "lowest energy"
    if isinstance(problem, MaxCut):
        return "largest cut"
    return f"{'highest' if problem.maximize else 'lowest'} value"


def value_text(value: float) -> str:
    return f"{value:,.15g}"


def show_solution(problem: Problem | str, solution: Solution) -> None:
    say(f"The {goal_of(problem)} found is {value_text(solution.value)}", "bold")
    say(
        f"{counted(solution.state.size, 'variable')}; {solution.hits:,} of {counted(solution.runs, 'run')} "
        f"reached it, the first after {solution.history[-1, 0]:.3f} s of {solution.seconds:.3f} s"
    )
    if others := solution.values[1:].tolist():
        more = " ..." * (len(others) > MOST_VALUES)
        say(f"Next best: {'; '.join(map(value_text, others[:MOST_VALUES]))}{more}")
    if solution.state.size <= MOST_VARIABLES:
        say("State: " + " ".join(str(int(value)) for value in solution.state.ravel()))
    if solution.hits == 1:
        say("Only one run reached it, so a longer search may do better.", "dim")
