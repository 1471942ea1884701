"""Run every experiment, then renew the pictures and tables that the docs show: make gallery

A picture is a link to results/gallery/EXPERIMENT.FIGURE.png. A table lies between <!-- NAME --> and <!-- end -->.
"""

import re
import shutil
from pathlib import Path

import pandas as pd
from four_verdicts import draw_verdicts

from simulate.adversary import Atoms, find_counterexample
from simulate.config.registry import Registry
from simulate.core.numerals import number
from simulate.methods import AdaBoost
from simulate.report.tables import answer_table
from simulate.study import run

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "results"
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


def main() -> None:
    jobs = {name: (name, []) for name in Registry().options("experiment")}
    outcomes = {}
    for name, (experiment, overrides) in (jobs | {"methods": ("adaboost_consistency", EVERY_METHOD)}).items():
        print(name, flush=True)
        outcomes[name] = run(experiment, [*overrides, f"output_dir='{RESULTS / name}'"])
        if not outcomes[name].ok:
            raise SystemExit(f"{name} has failed tasks: see {outcomes[name].report}")
    find_counterexample(AdaBoost(), Atoms(d=2), output_dir=RESULTS / "refute")
    draw_verdicts(RESULTS / "verdicts")
    published = [saved(name, "reproduced") for name in ("mease_wyner", "nested_spheres", "long_servedio")]
    tables = {
        "main": answer_table(outcomes["adaboost_consistency"]),
        "methods": answer_table(outcomes["methods"]),
        "libraries": answer_table(outcomes["library_boosters"]),
        "descent": saved("gradient_descent_stopping", "reproduced"),
        "reproduced": pd.concat(published),
        **{name: saved("verdict_calibration", name) for name in ("targets", "confusion", "controls", "real")},
    }
    tables["targets"] = tables["targets"].drop(columns="target")
    (RESULTS / "gallery").mkdir(exist_ok=True)
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        for experiment, figure in re.findall(r"results/gallery/(\w+)\.(\w+)\.png", text):
            source = RESULTS / experiment / "figures" / f"{figure}.png"
            shutil.copy(source, RESULTS / "gallery" / f"{experiment}.{figure}.png")
        pattern = r"<!-- (\w+) -->\n.*?<!-- end -->"
        text = re.sub(pattern, lambda m: f"<!-- {m[1]} -->\n{markdown(tables[m[1]])}<!-- end -->", text, flags=re.S)
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
