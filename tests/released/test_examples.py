"""The examples in each release's own docs and notebooks still run, unchanged."""

import subprocess

import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import ROOT
from tests.test_docs import run_examples

RELEASES = {"0.1.0": "b9f038e"}

pytestmark = pytest.mark.slow


def git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, text=True, check=True).stdout


def released(suffix):
    return [
        pytest.param(f"{commit}:{path}", id=f"{release}-{path}")
        for release, commit in RELEASES.items()
        for path in git("ls-tree", "-r", "--name-only", commit, "README.md", "docs", "notebooks").split()
        if path.endswith(suffix)
    ]


@pytest.mark.parametrize("page", released(".md"))
def test_a_page_runs(page, tmp_path):
    run_examples(git("show", page), tmp_path)


@pytest.mark.parametrize("notebook", released(".ipynb"))
def test_a_notebook_runs(notebook, tmp_path, monkeypatch, request):
    if "reproduce" in notebook:
        monkeypatch.setenv("JUDGES_STUDIES", str(request.getfixturevalue("shared_data")))
    book = nbformat.reads(git("show", notebook), as_version=4)
    NotebookClient(book, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert all(cell.execution_count for cell in book.cells if cell.cell_type == "code")
