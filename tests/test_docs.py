"""The Python and the curl lines in the README and the docs runs, and their links lead somewhere."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_snippets(page, service):
    """Yields each snippet once it has run."""
    namespace = {"__name__": "__main__"}
    for snippet in snippets(page):
        exec(compile(snippet.replace("localhost:50051", service.target), page.name, "exec"), namespace)
        yield snippet


@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.name)
def test_snippets_run(page, service, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for snippet in run_snippets(page, service):
        # A comment after a print gives its output.
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", snippet)


def curl_lines(page):
    """Each with the comment below it, which gives its output."""
    return re.findall(r"^(curl (?:.*\\\n)*.*)\n(?:# (.*))?", page.read_text(), re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(curl_lines, PAGES)), ids=lambda page: page.name)
def test_curl_lines_run(page, service, web):
    list(run_snippets(page, service))
    for line, output in curl_lines(page):
        command = f"{line.replace('localhost:8051', web.url)} --fail-with-body --silent --noproxy '*'"
        answer = subprocess.check_output(command, shell=True, text=True, cwd=ROOT)
        assert re.match(".*".join(map(re.escape, output.split(" ... "))), answer), answer


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
