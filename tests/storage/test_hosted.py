"""On a Redis that someone else has set up, the service works, or stops and says why."""

import re
import time
from pathlib import Path

import pytest
import trustme

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.v1.hopfield_pb2_grpc import HopfieldServiceStub
from hopfield_storage.redis.checks import connect
from tests.proxy import Proxy
from tests.rig import Rig, events, eventually, serving

MANUAL = (Path(__file__).parents[2] / "docs" / "redis.md").read_text()
[ACL_LINE] = re.findall("^ACL SETUSER .*", MANUAL, re.MULTILINE)


def use_everything(client):
    client.store("net", [[1, 0], [0, 1]])
    assert client.recall("net", [0, 1]).label == "1"
    assert set(client.recall_batch("net", [[1, 0]] * 20_000).labels) == {"0"}
    assert client.submit("net", [[1, 0]]).result().labels[0] == "0"
    assert [network.name for network in client.list_networks()] == ["net"]
    client.forget("net", "0")
    client.delete("net")


def log_in(rig, acl_line):
    for node in rig.nodes:
        node.redis.execute_command(*acl_line.split())
    rig.url = rig.url.replace("://", "://hopfield:PASSWORD@")


@pytest.fixture(scope="module")
def places():
    """Addresses that a URL can get wrong."""
    with Rig() as rig, Rig() as cluster:
        plain = rig.node()
        plain.redis.execute_command(*ACL_LINE.replace(" +info", "").split())
        plain.redis.execute_command(
            *ACL_LINE.replace("~hopfield:", "~other:").replace(" hopfield ", " keyless ").split()
        )
        config = f"requirepass right\nsentinel monitor main 127.0.0.1 {plain.port} 1\n"
        pem = str(rig.folder / "redis.pem")
        trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        tls = rig.new_port()
        rig.node(
            "--tls-port", str(tls), "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"
        )
        ports = {"plain": plain.port, "sentinel": rig.node(config=config, sentinel=True).port, "tls": tls}
        ports["cluster"] = cluster.cluster().nodes[0].port
        yield {name: f"127.0.0.1:{port}" for name, port in ports.items()}


@pytest.mark.timeout(30)
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://hopfield:PASSWORD@{plain}", "lacks a permission.*'info'"),
        ("redis://keyless:PASSWORD@{plain}", "lacks a permission.*key"),
        ("redis://{plain}/99", "no database of that number"),
        ("redis://{cluster}", r"node of a Cluster.*redis\+cluster://"),
        ("redis://{cluster}/2", "no database of that number"),
        ("redis://:right@{sentinel}", r"leads to a Sentinel.*redis\+sentinel://"),
        ("redis+cluster://{plain}", "not a Cluster"),
        ("redis+cluster://nobody:wrong@{cluster}", "refused the user or password"),
        ("redis+sentinel://{sentinel}/main", "sentinel_password"),
        ("redis+sentinel://{sentinel}/main?sentinel_password=wrong", "sentinel_password"),
        ("redis+sentinel://{sentinel}/other?sentinel_password=right", "no master of that name"),
        ("redis+sentinel://{sentinel}/main?sentinel_password=right&db=99", "no database of that number"),
        ("redis+sentinel://{plain}/main", "does not lead to a Sentinel"),
        ("rediss://{tls}", "certificate is not trusted"),
        ("rediss://{tls}?ssl_ca_certs=/absent.pem", "ssl_ca_certs names no file"),
    ],
)
def test_what_waiting_cannot_mend_stops_the_process(places, url, cause):
    with pytest.raises(hopfield.HopfieldError, match=cause):
        connect(url.format(**places))


def test_a_redis_that_keeps_nothing_is_refused_unless_it_is_allowed_or_has_a_replica(rig):
    rig.single("--appendonly", "no")
    refused = rig.server()
    assert refused.process.wait() != 0
    assert re.search("appendonly yes.*--allow-volatile-redis", refused.last_words())
    rig.wait_for(rig.server("--allow-volatile-redis"))
    rig.client(1).store("net", [[1, 0]])

    rig.replica(rig.nodes[0])
    connect(rig.url, allow_volatile=False).close()


def test_a_running_server_refuses_data_once_redis_stops_keeping_it(service, name):
    redis, client = service.nodes[0].redis, service.client()
    redis.config_set("appendonly", "no")
    try:
        eventually(lambda: not serving(service))
        with pytest.raises(hopfield.Conflict, match="neither an append-only file nor a replica"):
            client.store(name, [[1, 0]])
    finally:
        redis.config_set("appendonly", "yes")
        eventually(lambda: serving(service))


@pytest.mark.parametrize("setup", ["one_address", "cluster"])
def test_the_manuals_acl_line_is_enough_and_idle_connections_may_be_closed(rig, setup):
    getattr(rig, setup)("--timeout", "1")
    log_in(rig, ACL_LINE)
    client = rig.start().client()
    use_everything(client)
    assert not any(node.redis.execute_command("ACL", "LOG") for node in rig.nodes)

    client.store("net", [[1, 0]])
    client.recall("net", [1, 0])
    time.sleep(3)
    # The stub does not retry, as our client would.
    probes = pb.States(shape=[2], rows=[pb.Row(values=[1, 0])])
    assert HopfieldServiceStub(rig.channel()).Recall(pb.RecallRequest(name="net", probes=probes)).ByteSize()


def test_it_works_without_channels_and_with_little_in_info(rig):
    def hide_fields(data):
        hidden = rb"redis_version|maxmemory_policy|aof_enabled|connected_slaves|run_id|role|master_replid"
        return re.sub(rb"\n(" + hidden + rb"):", lambda found: found[0].upper(), data)

    node = rig.node()
    with Proxy(node.port, hide_fields) as proxy:
        rig.url = f"redis://127.0.0.1:{proxy.port}"
        log_in(rig, ACL_LINE.replace(" &hopfield:*", ""))
        use_everything(rig.start().client())
        assert serving(rig)

        warnings = [each["event"] for each in events(rig.servers[0]) if each["level"] == "warning"]
        assert any("maxmemory-policy" in each for each in warnings)
        assert any("Pub/Sub" in each for each in warnings)

        def refused_subscriptions():
            return node.redis.info("commandstats")["cmdstat_subscribe"]["rejected_calls"]

        before = refused_subscriptions()
        time.sleep(1.5)
        assert refused_subscriptions() == before
