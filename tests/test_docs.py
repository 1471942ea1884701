"""The manual lists every public name, its links lead somewhere, and its code runs."""

import doctest
import importlib
import re
import runpy
from inspect import currentframe, isclass, isfunction
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

from simulate import Study
from tests.release import pins

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md")), *sorted(DOCS.glob("reference/**/*.md"))]
EXAMPLES = sorted(DOCS.glob("examples/*/*.py"))
NAMES = [name for name in pins.documented(DOCS / "reference" / "api") if "." not in name.split(":")[1]]
docstrings = SimpleNamespace(**runpy.run_path(str(DOCS / "docstrings.py")))


def public(name):
    module, attribute = name.split(":")
    return getattr(importlib.import_module(module), attribute)


def is_documentable(value):
    return isclass(value) or isfunction(value)


def code_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def short_name(path):
    return path.relative_to(DOCS.parent).as_posix()


@pytest.fixture
def tiny_studies(monkeypatch):
    """Every study gets two replicates, and no computed limits or large-n runs. None of its tasks may fail.

    A study by which the search confirms a counterexample keeps its size.
    """
    make, run = Study.__init__, Study.run

    def make_tiny(self, *arguments, **options):
        if not currentframe().f_back.f_globals["__name__"].startswith("simulate.adversary"):
            options |= {"replicates": 2, "references": False, "settle": None}
        options.setdefault("executor", "serial")
        make(self, *arguments, **options)

    def run_without_failures(self, *arguments, **options):
        outcome = run(self, *arguments, **options)
        assert outcome.ok, str(outcome)
        return outcome

    monkeypatch.setattr(Study, "__init__", make_tiny)
    monkeypatch.setattr(Study, "run", run_without_failures)


@pytest.mark.parametrize("name", NAMES)
def test_every_public_parameter_is_described(name):
    value = public(name)
    described = {word for names in docstrings.described(value) for word in names.split(", ")}
    assert set(docstrings.parameters(value)) <= described


def test_every_exported_name_has_a_page():
    listed = [public(name) for name in NAMES]
    for module in {"simulate", *(name.split(":")[0] for name in NAMES)}:
        exported = getattr(importlib.import_module(module), "__all__", [])
        values = {name: public(f"{module}:{name}") for name in exported}
        assert [name for name, value in values.items() if is_documentable(value) and value not in listed] == [], module


@pytest.mark.parametrize("page", PAGES, ids=short_name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"(?:\]\(|src=\")([\w./]*)(#[\w-]+)?[)\"]", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists() or "auto_examples" in path, path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor[1:] in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor


def test_the_readme_repeats_the_measured_headline_figures():
    speed = PAGES[0].read_text(encoding="utf-8").split("## Speed")[1].split("\n## ")[0]
    measured = (DOCS / "performance.md").read_text(encoding="utf-8")
    rows = ["AdaBoost, stumps", "AdaBoost, 11 leaves", "AdaBoost | 1,000,000,000"]
    firsts = [re.search(rf"^\| {re.escape(row)} \|.*?(\d+\.\d+)", measured, re.MULTILINE)[1] for row in rows]
    assert re.findall(r"\d+\.\d+", speed) == firsts


@pytest.mark.parametrize("script", EXAMPLES, ids=short_name)
def test_every_example_has_its_picture(script):
    picture = f"results/gallery/examples.{script.stem}.png"
    assert script.read_text(encoding="utf-8").count(picture) == 2  # on its page, and as its thumbnail
    assert (DOCS.parent / picture).exists()


@pytest.mark.soak
@pytest.mark.parametrize("script", EXAMPLES, ids=short_name)
def test_an_example_draws_its_figure(script, tiny_studies):
    figure = runpy.run_path(str(script), run_name="__main__")["figure"]
    assert isinstance(figure, Figure)
    assert any(axes.has_data() for axes in figure.axes)
    assert Path(f"{script.stem}.pdf").exists()


@pytest.mark.soak
@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=short_name)
def test_each_block_of_code_runs_by_itself(page, tiny_studies):
    for number, code in enumerate(code_of(page)):
        script = Path(f"block{number}.py").resolve()  # a spawned worker reads it again
        script.write_text(code, encoding="utf-8")
        assert runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("name", [name for name in NAMES if ">>>" in (public(name).__doc__ or "")])
def test_the_example_in_a_docstring_gives_what_it_shows(name):
    example = doctest.DocTestParser().get_doctest(public(name).__doc__, {}, name, None, None)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example).failed == 0


@pytest.mark.soak
def test_the_tutorial_gives_the_verdicts_that_it_ships_with(home):
    import nbclient
    import nbformat

    def verdicts(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert any("image/png" in output.get("data", {}) for output in outputs)
        text = " ".join(output.get("text", "") for output in outputs)
        return re.findall("converging|plateau|diverging|inconclusive", text)

    notebook = nbformat.read(DOCS / "tutorial.ipynb", 4)
    shipped = verdicts(notebook)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(home)}}).execute()
    assert verdicts(notebook) == shipped != []
    assert Path("figure.pdf").read_bytes().count(b"/FontFile2")
