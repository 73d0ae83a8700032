"""Networks, changes and evaluations in words and in the terminal."""

from collections.abc import Sequence

from hopfield import Couple, Evaluation, Network, Report, Rule, Similarity
from hopfield_app.display.scripts import print_json
from hopfield_app.display.terminal import say, show_table
from hopfield_app.wording import counted, distance_text, listed, max_distance_text, size_of

BAR_WIDTH = 25
MOST_COUPLES = 10


def rule_of(network: Network) -> str:
    """A real-valued network has only one rule, so its similarity stands in that place."""
    if network.similarity:
        return network.similarity.value
    same = network.rule == network.rule_in_force
    return network.rule.value if same else f"{network.rule} ({network.rule_in_force})"


def sizes_of(network: Network) -> str:
    return " → ".join(size_of(shape) for shape in (network.shape, network.output_shape) if shape)


def summary(network: Network) -> str:
    if network.rule == Rule.GIVEN:
        references = (
            f", {counted(network.pattern_count, 'reference pattern')}" if network.pattern_count else ""
        )
        return f"{network.name}: given weights, {sizes_of(network)}{references}"
    held = counted(network.pattern_count, "pair" if network.output_shape else "pattern")
    kind = "real values, similarity" if network.similarity else "rule"
    return f"{network.name}: {held} of {sizes_of(network)}, {kind} {rule_of(network)}"


def show_report(done: str, report: Report, *, as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    say(f"{done} {summary(report.network)}")
    if report.unstable:
        mend = ""
        if report.network.similarity == Similarity.DOT:
            mend = " `hopfield retrain --similarity euclidean` holds them all."
        elif report.network.rule_in_force != Rule.DENSE:
            mend = " `hopfield retrain` with dense holds them all."
        say(f"{len(report.unstable):,} will not be recalled: {listed(report.unstable)}.{mend}", "yellow")
    if report.network.rule == Rule.GIVEN and not report.network.symmetric:
        say("The weights are asymmetric or have a diagonal, so recall may not settle.", "yellow")


def show_networks(networks: Sequence[Network]) -> None:
    if not networks:
        say("There are no networks yet: make one with `hopfield store`.")
        return
    rows = (
        [each.name, f"{each.pattern_count:,}", sizes_of(each), rule_of(each), each.neurons, str(each.version)]
        for each in networks
    )
    show_table(
        ["name", "patterns", "size", "rule", "neurons", "version"], rows, numeric=["patterns", "version"]
    )


def show_evaluation(evaluation: Evaluation) -> None:
    say(summary(evaluation.network), "bold")
    damages = [
        ("noise" if evaluation.network.similarity else "flipped", evaluation.recall, evaluation.optimum),
        ("erased", evaluation.erased_recall, evaluation.erased_optimum),
    ]
    for damage, recall, optimum in damages:
        levels = zip(evaluation.noise, recall, optimum, strict=True)
        rows = (
            [f"{100 * share:g}%", f"{got:.1%}", f"{best:.1%}", _bar(got, best)] for share, got, best in levels
        )
        show_table([damage, "recall", "optimum", ""], rows, numeric=[damage, "recall", "optimum"])
    say("The optimum is what choosing the nearest stored pattern gets right.", "dim")
    if strangers := strangers_text(evaluation):
        say(strangers)
    if evaluation.max_distance is not None:
        distance = max_distance_text(evaluation.max_distance)
        say(f"For a verdict by distance alone, recall with `--max-distance {distance}`.")
    _show_couples("Near-duplicates, which noise confuses:", evaluation.near_duplicates)
    _show_couples("Pairs with one input and different outputs:", evaluation.conflicts)
    if evaluation.suggestion:
        say(f"The rule is overloaded: try `hopfield retrain` with {evaluation.suggestion}.", "yellow")


def strangers_text(evaluation: Evaluation) -> str:
    """Empty if the network has too few patterns to leave one out."""
    if evaluation.strangers_familiar is None or evaluation.strangers_labelled is None:
        return ""
    return (
        f"Strangers (each pattern, left out): {evaluation.strangers_familiar:.0%} pass as familiar, "
        f"and {evaluation.strangers_labelled:.0%} get a label."
    )


def _bar(recall: float, optimum: float) -> str:
    return ("█" * round(recall * BAR_WIDTH)).ljust(round(optimum * BAR_WIDTH), "░")


def _show_couples(title: str, couples: Sequence[Couple]) -> None:
    if couples:
        say(title, "yellow")
    for couple in couples[:MOST_COUPLES]:
        say(f"  {couple.first} and {couple.second}, at distance {distance_text(couple.distance)}")
    if len(couples) > MOST_COUPLES:
        say("  ... and more, which --json lists", "dim")
