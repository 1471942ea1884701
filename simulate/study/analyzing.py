"""Summary, verdicts and plots for someone's own table."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simulate.adapters.user_table import as_source
from simulate.analysis.factors import factors
from simulate.analysis.tables import LABELS, excess_columns, summarise
from simulate.analysis.user_results import read_results
from simulate.analysis.verdicts import Grounds, verdicts
from simulate.config.parts import named_loss
from simulate.core.arguments import checks_types
from simulate.core.columns import CURVE
from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.core.paths import public_name
from simulate.core.terminal import command_line
from simulate.core.typed import checked
from simulate.methods.base import CapacityGrowth
from simulate.report.content import Context, Extras
from simulate.report.evidence import Evidence
from simulate.report.options import Figures, Questions
from simulate.report.outputs import EVERY_REPORT, asked_outputs, standard_outputs, versions
from simulate.report.quantities import require_known
from simulate.store import migration
from simulate.store.earlier import keep_report
from simulate.store.folder import Folder
from simulate.store.ledger import Ledger
from simulate.store.manifest import Provenance
from simulate.study.outcome import Outcome, publish


@checks_types
def analyze(
    path: str | Path | pd.DataFrame,
    output_dir: str | Path | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    bayes_risk: float | None = None,
    baseline: Mapping[str, Any] | None = None,
    target: Sequence[float] | float | None = None,
    figures: Figures | Mapping[str, Any] | None = None,
    by: Sequence[str] | str | None = None,
    coupled: bool = False,
) -> Outcome:
    """Summary, verdicts and plots for your own table, which has a row for each replicate at each n.

    Parameters
    ----------
    path : a CSV, Excel or Parquet file, or a DataFrame of pandas or polars.
    output_dir : by default results/<the file's name>. A DataFrame needs none.
    columns : your names for ours, as in {"n": "sample size", "method": "algorithm"}.
    bayes_risk : R*, for a table that has `test_error` or `accuracy` in place of `excess_risk`.
    baseline, target, figures : as for `Study`. Rows are paired if they agree in `replicate` and `distribution`.
    by : the columns that tell curves apart, beside the documented ones such as `method`. No other is then considered.
    coupled : whether all rows of one replicate come from one growing sample, as under `Study(coupled=True)`.
    """
    source = as_source(path)
    if isinstance(source, Path) and source.is_dir():
        raise InputError(f"{path} is a folder, and analyze takes a table. For a study's folder, use report or load")
    questions = Questions.of(baseline, target, figures)
    by = checked(by, tuple[str | int, ...] | None, "by")
    results, curves, notes = read_results(source, columns or {}, bayes_risk, by, checked(coupled, bool, "coupled"))
    questions.check(curves)
    evidence = _evidence(results, curves, notes).asked(questions)
    require_known(evidence)
    if isinstance(source, Path):
        file, title, name = source, f"Verdicts for {source.name}", public_name(source.resolve())
        command = _command(source, columns or {}, bayes_risk, questions.baseline, by) + " coupled=true" * coupled
        output_dir = _default_folder(source) if output_dir is None else output_dir
    else:
        file, title, name, command = None, "Verdicts", "", "analyze(…)"
    provenance = Provenance(command, platform=platform.platform(), versions=versions())
    ledger = None
    if output_dir is not None:
        asked = questions.written()
        standard = standard_outputs(factors(curves), excess_columns(results), asked)
        ledger = _claim(Folder(Path(output_dir).expanduser()), file, [*EVERY_REPORT, *asked_outputs(asked), *standard])
    return publish(ledger, evidence, Context(title, provenance, notes, source=name), Extras())[0]


def _evidence(results: pd.DataFrame, curves: pd.DataFrame, notes: list[str]) -> Evidence:
    """Each curve is judged alone, but for ψ where its loss is one of ours. Any other loss gets one of the `notes`."""
    names: Mapping[Any, str] = results.groupby("case")["loss"].first().to_dict() if "loss" in results else {}
    losses = {case: named_loss(name) for case, name in names.items()}
    for name in sorted({name for case, name in names.items() if name and losses[case] is None}):
        notes.append(f"The loss {name} is not a built-in one, so its φ-risk does not feed the overall verdict.")
    grounds = {
        (str(case), str(schedule)): Grounds(
            losses.get(case), _capacity(rows), is_coupled=bool(curves["is_coupled"].any())
        )
        for (case, schedule), rows in results.groupby(CURVE)
    }
    failed = results.iloc[:0]
    judged = verdicts(results, failed, LABELS, grounds)
    judged = judged.assign(theory=None, contradicts_theory=False, next="", no_limit="")
    return Evidence(results, summarise(results, failed, LABELS), judged, losses, curves=curves)


def _command(
    source: Path,
    columns: Mapping[str, str],
    bayes_risk: float | None,
    baseline: Mapping[str, Any],
    by: Sequence[str] | None,
) -> str:
    words = [str(source), *(f"columns.{ours}={theirs}" for ours, theirs in columns.items())]
    if bayes_risk is not None:
        words.append(f"bayes_risk={bayes_risk}")
    if by is not None:
        words.append(f"by=[{','.join(map(str, by))}]")
    words += [f"baseline.{name}={value}" for name, value in baseline.items()]
    return command_line(["python", "-m", "simulate", "analyze", *words])


def _capacity(rows: pd.DataFrame) -> CapacityGrowth:
    """All that a table can say of it is that t grows."""
    grows = ("alpha" in rows and rows["alpha"].notna().any()) or ("t" in rows and rows["t"].nunique() > 1)
    return CapacityGrowth.GROWING if grows else CapacityGrowth.UNKNOWN


def _default_folder(source: Path) -> Path:
    """results/<the file's name>, unless another input's analysis is there."""
    plain, name = Path("results", source.stem), public_name(source.resolve())
    try:
        owner = json.loads((plain / "provenance.json").read_bytes()).get("input")
    except (OSError, ValueError, AttributeError):
        owner = None
    if owner is None and (earlier := migration.analysed_file(plain)):
        owner = public_name(earlier.resolve())
    if owner in (None, name):
        return plain
    return Path("results", f"{source.stem}-{hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:6]}")


def _claim(folder: Folder, source: Path | None, outputs: Sequence[str]) -> Ledger:
    """A report removes what the last one wrote, so its input must not be among that."""
    inside = source and source.resolve().is_relative_to(folder.path.resolve())
    is_ours = source and inside and folder.ledger.owns(source.resolve().relative_to(folder.path.resolve()).as_posix())
    if folder.store.formats() or folder.store.declared_format or is_ours:
        raise InputError(f"output_dir: the analysis would overwrite results in {folder.path}. Choose another folder")
    require_writable(folder.path)
    folder.prepare()
    folder.ledger.require_free(outputs)
    if folder.ledger.owns("results.csv"):  # of a study whose store is gone
        keep_report(folder)
    return folder.ledger
