import nbformat
from nbclient import NotebookClient

from tests.support.manual import ROOT
from tests.support.providers import StandIn
from tests.support.server import Torbel


def test_the_notebook_goes_from_200_personas_to_a_scorecard_in_15_lines_and_buys_once(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "personas.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(len(cell.source.splitlines()) for cell in cells) <= 15
    program = Torbel(tmp_path, IPYTHONDIR=str(tmp_path), JUPYTER_RUNTIME_DIR=str(tmp_path))
    program._make_tables()
    with StandIn() as provider:
        cells[-1].source = cells[-1].source.replace("http://127.0.0.1:8080/v1", provider.url())
        notebook.cells += [nbformat.v4.new_code_cell(cells[-1].source + ".table.verdict.tolist()")]
        NotebookClient(notebook, timeout=300).execute(cwd=tmp_path, env=program.environment)
    # The stand-in always names the middle of the range.
    assert "unlike, 1.17" in cells[-1].outputs[-1].data["text/html"]
    assert notebook.cells[-1].outputs[-1].data["text/plain"].count("unlike") >= 3
    assert len(provider.requests) == 100 + 200 + 2  # Each game tries the model first.
