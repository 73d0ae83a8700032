import asyncio
import inspect
import threading
import uuid

import numpy as np
import pytest

import hopfield
from hopfield.v1.hopfield_pb2_grpc import HopfieldServiceStub
from tests.properties import register_profiles
from tests.rig import Rig

register_profiles()


@pytest.fixture(scope="session")
def service():
    """A Redis, a server and two workers that many tests share. Leave them running."""
    with Rig() as rig:
        yield rig.single().start(workers=2)


@pytest.fixture(scope="session")
def web(service):
    """`hopfield web`, in front of the shared service."""
    return service.web()


@pytest.fixture(scope="session")
def clustered():
    with Rig() as rig:
        yield rig.cluster().start(workers=2)


@pytest.fixture(scope="session")
def failed_over():
    """A service whose processes have lived through a Sentinel failover."""
    with Rig() as rig:
        rig.sentinel().start(workers=2)
        rig.client().store("before", [[1, 0, 1, 0]])
        rig.fail_over()
        recovered(rig.client(), "before", [1, 0, 1, 0])
        yield rig


def recovered(client, name, probe, attempts=20):
    """A recall's result, as soon as the service gives one again."""
    for _ in range(attempts - 1):
        try:
            return client.recall(name, probe)
        except hopfield.Unavailable:
            continue
    return client.recall(name, probe)


@pytest.fixture
def rig():
    """Processes of the test's own."""
    with Rig() as rig:
        yield rig


class Blocking:
    """Shows an AsyncClient or AsyncJob as a blocking one, so that one suite tests both clients."""

    def __init__(self, wrapped, loop):
        self._wrapped, self._loop = wrapped, loop

    def __getattr__(self, name):
        attribute = getattr(self._wrapped, name)
        if not inspect.iscoroutinefunction(attribute):
            return attribute

        def call(*args, **kwargs):
            result = asyncio.run_coroutine_threadsafe(attribute(*args, **kwargs), self._loop).result()
            return Blocking(result, self._loop) if isinstance(result, hopfield.AsyncJob) else result

        return call


@pytest.fixture(scope="session")
def awaited():
    """Makes blocking views of new AsyncClients."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    made = []

    def make(*args, **kwargs):
        async def in_the_loop():
            return hopfield.AsyncClient(*args, **kwargs)

        made.append(Blocking(asyncio.run_coroutine_threadsafe(in_the_loop(), loop).result(), loop))
        return made[-1]

    yield make
    for each in made:
        each.close()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()


@pytest.fixture(scope="session", params=["blocking", "async", "cluster", "sentinel"])
def client(request, service, awaited):
    """Each client on a single Redis, then the blocking one on the other set-ups."""
    if request.param == "async":
        return awaited(service.target)
    setup = {"blocking": "service", "cluster": "clustered", "sentinel": "failed_over"}[request.param]
    return request.getfixturevalue(setup).client()


@pytest.fixture
def name():
    """A network name that no other test uses."""
    return f"test-{uuid.uuid4().hex}"


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture
def stub(service):
    """The generated stub, as a caller without our client has it."""
    with service.channel() as channel:
        yield HopfieldServiceStub(channel)
