"""Workers that find no compiled kernels."""

from concurrent.futures import ThreadPoolExecutor

BARS = [[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]]


def test_a_call_waits_for_its_kernel_while_others_go_on(rig, tmp_path, monkeypatch):
    rig.single().start(workers=0)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    client = rig.start(servers=0, workers=2).client()
    client.store("dense", BARS)
    client.store("hebb", BARS, rule="hebb")

    answered_meanwhile = 0
    with ThreadPoolExecutor() as pool:
        # The kernel for graded neurons is among the last in the background's turn.
        graded = [pool.submit(client.recall, "hebb", BARS[1], gain=2, timeout=200) for _ in range(4)]
        while not any(each.done() for each in graded):
            assert client.recall("dense", BARS[0]).label == "0"
            answered_meanwhile += 1
    assert [each.result().label for each in graded] == ["1"] * 4
    assert answered_meanwhile > 10

    logs = "".join(worker.log.read_text() for worker in rig.workers)
    assert logs.count("compiling the other kernels in the background") == 1
