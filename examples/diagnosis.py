"""From symptoms to a diagnosis and back, with pairs.

The house plants' ailments below are made up for this example, and are no advice.

python examples/diagnosis.py
"""

import itertools

import hopfield_app

SYMPTOMS = ["yellow leaves", "brown tips", "wilting", "soft stem", "webs", "spots", "wet soil", "thin growth"]
CASES = [
    ("overwatering", {"yellow leaves", "wilting", "soft stem", "wet soil"}),
    ("overwatering", {"yellow leaves", "spots", "wet soil"}),
    ("thirst", {"brown tips", "wilting"}),
    ("mites", {"yellow leaves", "webs", "spots"}),
    ("shade", {"yellow leaves", "thin growth"}),
]
DIAGNOSES = sorted({diagnosis for diagnosis, _ in CASES})


def flags(names: list[str], present: set[str]) -> list[bool]:
    return [name in present for name in names]


with hopfield_app.local() as client:
    client.store(
        "plants",
        [flags(SYMPTOMS, symptoms) for _, symptoms in CASES],
        outputs=[flags(DIAGNOSES, {diagnosis}) for diagnosis, _ in CASES],
        labels=[diagnosis for diagnosis, _ in CASES],
    )

    # Only three symptoms were checked. The rest are unknown, which is not the same as absent.
    seen, absent = {"wilting", "wet soil"}, {"webs"}
    result = client.recall("plants", flags(SYMPTOMS, seen), known=flags(SYMPTOMS, seen | absent))
    print("diagnosis:", *itertools.compress(DIAGNOSES, result.output))
    print("also expect:", ", ".join(sorted(set(itertools.compress(SYMPTOMS, result.state)) - seen)))
    print(f"the case is {result.familiarity}, at distance {result.nearest[0].distance} from the nearest one")

    result = client.recall("plants", flags(DIAGNOSES, {"mites"}), reverse=True)
    print("mites look like:", ", ".join(itertools.compress(SYMPTOMS, result.output)))
