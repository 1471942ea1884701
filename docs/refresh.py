"""Run every experiment and example, then renew the pictures and tables that the docs show: make gallery

A picture is a link to results/gallery/EXPERIMENT.FIGURE.png. A table lies between <!-- NAME --> and <!-- end -->.
"""

import contextlib
import re
import runpy
import shutil
import tempfile
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
from four_verdicts import draw_verdicts

from simulate.adversary import Atoms, find_counterexample
from simulate.config.registry import Registry
from simulate.core.numerals import number
from simulate.methods import AdaBoost
from simulate.report.tables import answer_table
from simulate.study import load, run

ROOT = Path(__file__).resolve().parent.parent
DOCS, RESULTS = ROOT / "docs", ROOT / "results"
EXAMPLES = sorted(DOCS.glob("examples/*/*.py"))
EVERY_METHOD = [
    "method=glob(*)",
    "sweep.n=[32,64,128,256,512,1024,2048,4096]",
    "sweep.alpha=[0.5]",
    "sweep.rounds=[]",
    "sweep.replicates=32",
    "measurements.risk.points=4096",
]


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy(object)]
    return "".join("| " + " | ".join(number(cell).replace("*", r"\*") for cell in row) + " |\n" for row in rows)


def saved(experiment: str, name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / experiment / "tables" / f"{name}.csv")


def draw_example(script: Path) -> None:
    """Each script leaves its picture in the variable `figure`."""
    print(script.stem, flush=True)
    figures = RESULTS / "examples" / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(figures):
        runpy.run_path(str(script), run_name="__main__")["figure"].savefig(f"{script.stem}.png", dpi=150)


def run_tutorial() -> None:
    """It keeps its output, without the progress bars."""
    notebook = nbformat.read(DOCS / "tutorial.ipynb", 4)
    with tempfile.TemporaryDirectory() as folder:
        nbclient.NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": folder}}).execute()
    for cell in notebook.cells:
        if ".run(" in cell.source and cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.output_type != "stream"]
    nbformat.write(notebook, DOCS / "tutorial.ipynb")


def run_experiments() -> None:
    jobs = {name: (name, []) for name in Registry().options("experiment")}
    for name, (experiment, overrides) in (jobs | {"methods": ("adaboost_consistency", EVERY_METHOD)}).items():
        print(name, flush=True)
        outcome = run(experiment, [*overrides, f"output_dir='{RESULTS / name}'"])
        if not outcome.ok:
            raise SystemExit(f"{name} has failed tasks: see {outcome.report}")
    find_counterexample(AdaBoost(), Atoms(d=2), output_dir=RESULTS / "refute")
    draw_verdicts(RESULTS / "verdicts")


def table(name: str) -> pd.DataFrame:
    answers = {"main": "adaboost_consistency", "methods": "methods", "libraries": "library_boosters"}
    if name in answers:
        return answer_table(load(RESULTS / answers[name]))
    if name == "descent":
        return saved("gradient_descent_stopping", "reproduced")
    if name == "reproduced":
        return pd.concat(saved(own, name) for own in ("mease_wyner", "nested_spheres", "long_servedio"))
    return saved("verdict_calibration", name).drop(columns="target", errors="ignore")


def renew(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    for experiment, figure in re.findall(r"results/gallery/(\w+)\.(\w+)\.png", text):
        source = RESULTS / experiment / "figures" / f"{figure}.png"
        shutil.copy(source, RESULTS / "gallery" / f"{experiment}.{figure}.png")
    pattern = r"<!-- (\w+) -->\n.*?<!-- end -->"
    text = re.sub(pattern, lambda m: f"<!-- {m[1]} -->\n{markdown(table(m[1]))}<!-- end -->", text, flags=re.S)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    run_experiments()
    run_tutorial()
    for script in EXAMPLES:
        draw_example(script)
    for page in (ROOT / "README.md", *DOCS.glob("*.md"), *DOCS.glob("reference/*.md"), *EXAMPLES):
        renew(page)
