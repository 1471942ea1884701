import importlib.util
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
spec = importlib.util.spec_from_file_location("reference", DOCS / "reference.py")
reference = importlib.util.module_from_spec(spec)
spec.loader.exec_module(reference)


def test_every_public_parameter_is_documented_and_the_page_is_fresh():
    for _, name, value in reference.public():
        documented = {word for names in reference.sections(value)[1] for word in names.split(", ")}
        assert {parameter.name for parameter in reference.parameters(value)} <= documented, name
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python docs/reference.py"


def test_links_lead_somewhere():
    for page in (*DOCS.glob("*.md"), DOCS.parent / "README.md"):
        for path, anchor in re.findall(r"(?:\]\(|src=\")([\w./]*)(#[\w-]+)?[)\"]", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else []
            assert not anchor or anchor[1:] in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ], anchor


@pytest.mark.soak
def test_the_tutorial_runs_in_a_real_kernel(home):
    import nbclient
    import nbformat

    notebook = nbformat.read(DOCS / "tutorial.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(home)}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("converging" in data.get("text/html", "") for data in shown) and any(
        "image/png" in data for data in shown
    )
    assert Path("figure.pdf").read_bytes().count(b"/FontFile2") and Path("wave/summary.tex").exists()
