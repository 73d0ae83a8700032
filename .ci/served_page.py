"""The installed `hopfield up` must serve every file of the checkout's page, and a recall."""

import json
import subprocess
import sys
import urllib.request
from pathlib import Path

from hopfield_app.stack.processes import free_port

PAGE = Path(__file__).parent.parent / "app/hopfield_app/web/page"
command = [Path(sys.executable).with_name("hopfield"), "up", "--port", str(free_port()), "--data-dir", "data"]
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open

with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
    try:
        url = next(line for line in up.stdout if "http://" in line).split()[-1]
        for file in PAGE.rglob("*.*"):
            assert fetch(f"{url}/page/{file.relative_to(PAGE)}").read() == file.read_bytes(), file
        fetch(f"{url}/v1/networks/bars/store", b'{"patterns": [[1, 1, 0, 0]]}')
        answer = json.load(fetch(f"{url}/v1/networks/bars/recall", b'{"probes": [[1, 1, 0, 1]]}'))
        assert answer["results"][0]["state"] == [1, 1, 0, 0]
    finally:
        up.terminate()
