"""Summary, verdicts and plots for someone's own table."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simulate.analysis.tables import CURVE, LABELS, summarise
from simulate.analysis.user_results import read_results
from simulate.analysis.verdicts import Grounds, verdicts
from simulate.core.errors import InputError
from simulate.core.files import require_writable, write
from simulate.flow.outcome import Outcome, published
from simulate.flow.parts import named_loss
from simulate.formats.user_table import as_source
from simulate.limits.choice import Capacity
from simulate.report.content import Context, Evidence, Extras
from simulate.report.options import Figures, Questions
from simulate.store.legacy import analysed_file

_WRITTEN = (
    "summary.csv",
    "verdicts.csv",
    "summary.tex",
    "verdicts.tex",
    "comparisons.csv",
    "report.html",
    "provenance.json",
)


def analyze(
    path: str | Path | pd.DataFrame,
    output_dir: str | Path | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    bayes_risk: float | None = None,
    baseline: Mapping[str, Any] | None = None,
    target: Sequence[float] | float | None = None,
    figures: Figures | Mapping[str, Any] | None = None,
) -> Outcome:
    """Summary, verdicts and plots for your own table, which has a row for each replicate at each n.

    Parameters
    ----------
    path : a CSV or Parquet file, or a DataFrame of pandas or polars.
    output_dir : by default results/<the file's name>. A DataFrame needs none.
    columns : your names for ours, as in {"n": "sample size", "method": "algorithm"}.
    bayes_risk : R*, for a table that has `test_error` or `accuracy` in place of `excess_risk`.
    baseline, target, figures : as for `Study`. Rows are paired if they agree in `replicate` and `distribution`.
    """
    source = as_source(path)
    questions = Questions.of(baseline, target, figures)
    results, curves, notes = read_results(source, columns or {}, bayes_risk)
    questions.check(curves)
    names: Mapping[Any, str] = results.groupby("case")["loss"].first().to_dict() if "loss" in results else {}
    losses = {case: named_loss(name) for case, name in names.items()}
    for name in sorted({name for case, name in names.items() if name and losses[case] is None}):
        notes.append(f"The loss {name} is not a built-in one, so its φ-risk does not feed the overall verdict.")
    failed = results.iloc[:0]
    grounds = {
        (str(case), str(schedule)): Grounds(losses.get(case), _capacity(rows))
        for (case, schedule), rows in results.groupby(CURVE)
    }
    judged = verdicts(results, failed, LABELS, grounds).assign(
        theory=None, contradicts_theory=False, next="", no_limit=""
    )
    evidence = Evidence(results, summarise(results, failed, LABELS), judged, losses, curves=curves).asked(questions)
    if isinstance(source, pd.DataFrame):
        context = Context("Verdicts", "analyze(…)", notes)
        return published(None if output_dir is None else _claimed(Path(output_dir), None), evidence, context, Extras())
    words = [str(source), *(f"columns.{ours}={theirs}" for ours, theirs in (columns or {}).items())]
    words += [] if bayes_risk is None else [f"bayes_risk={bayes_risk}"]
    words += [f"baseline.{name}={value}" for name, value in questions.baseline.items()]
    context = Context(f"Verdicts for {source.name}", shlex.join(["python", "-m", "simulate", "analyze", *words]), notes)
    folder = _default_folder(source) if output_dir is None else Path(output_dir)
    return published(_claimed(folder, source), evidence, context, Extras())


def _capacity(rows: pd.DataFrame) -> Capacity:
    """All that a table can say of it is that t grows."""
    grows = ("alpha" in rows and rows["alpha"].notna().any()) or ("t" in rows and rows["t"].nunique() > 1)
    return Capacity.GROWING if grows else Capacity.UNKNOWN


def _owner(folder: Path) -> str | None:
    """The input whose analysis a folder holds: its path, "" for a DataFrame, or None if it holds none."""
    if (folder / ".analysed").is_file():
        return (folder / ".analysed").read_text(encoding="utf-8")
    return analysed_file(folder)


def _default_folder(source: Path) -> Path:
    """results/<the file's name>, unless another input's analysis is there."""
    whole = str(source.resolve())
    plain = Path("results", source.stem)
    if _owner(plain) in (None, whole):
        return plain
    return Path("results", f"{source.stem}-{hashlib.sha256(whole.encode()).hexdigest()[:6]}")


def _claimed(folder: Path, source: Path | None) -> Path:
    folder = folder.expanduser()
    theirs = [] if _owner(folder) is not None else [name for name in _WRITTEN if (folder / name).exists()]
    is_input = source is not None and source.resolve() in {(folder / name).resolve() for name in _WRITTEN}
    if (folder / "store").exists() or is_input or theirs:
        what = theirs[0] if theirs else "results"
        raise InputError(f"output_dir: the analysis would overwrite {what} in {folder}. Choose another output_dir")
    require_writable(folder)
    write(folder / ".analysed", "" if source is None else str(source.resolve()))
    return folder
