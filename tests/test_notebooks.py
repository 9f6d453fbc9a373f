import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import ROOT


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_gives_the_outputs_that_it_was_saved_with(path, tmp_path, monkeypatch, request):
    if "reproduce" in path.name:
        monkeypatch.setenv("JUDGES_STUDIES", str(request.getfixturevalue("shared_data")))
    saved, notebook = (nbformat.read(path, as_version=4) for _ in range(2))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    def printed(book):
        outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
        # A figure's size depends on the machine's fonts.
        texts = [each for each in outputs if each.get("name") != "stderr" and "image/png" not in each.get("data", {})]
        return "".join(each.get("text") or each["data"]["text/plain"] for each in texts)

    assert printed(notebook) == printed(saved) != ""
