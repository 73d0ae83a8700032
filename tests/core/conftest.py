import pytest
from hypothesis import HealthCheck, settings

import hopfield_core

settings.register_profile(
    "core",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("core")


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    hopfield_core.warm_up()
