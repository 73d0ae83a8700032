"""How many examples the property tests try. They are seeded, so a failure can be repeated."""

from hypothesis import HealthCheck, settings

_FULL = 100


def register_profiles():
    """`pytest --hypothesis-profile=quick` tries a tenth of the examples."""
    shared = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    settings.register_profile("full", shared, max_examples=_FULL)
    settings.register_profile("quick", shared, max_examples=_FULL // 10)
    settings.load_profile("full")


def examples(count):
    return settings(max_examples=count * settings.default.max_examples // _FULL)
