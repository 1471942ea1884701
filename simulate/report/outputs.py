"""Which files a report will write, and whether those that a folder has are still right."""

import ast
import functools
import importlib.util
import inspect
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from pydantic import TypeAdapter

from simulate.core.identity import digest
from simulate.report.content import Context, Extras, file_name
from simulate.report.options import Questions
from simulate.store.ledger import EARLIER, SEAL, Ledger
from simulate.store.manifest import Exhibit, Manifest, Sentence

_PACKAGES = "boosting-consistency numpy scipy numba pandas pyarrow joblib hydra-core scikit-learn matplotlib seaborn"
EVERY_REPORT = ["report.html", "provenance.json", "summary.csv", "summary.tex", "verdicts.csv", "verdicts.tex", SEAL]
EVERY_REPORT += ["ranking.csv"]
STANDARD_FIGURES = ["consistency", "excess_risk", "excess_phi_risk", "excess_clipped_phi_risk", "worst_replicate"]
STANDARD_FIGURES += ["against_time", "psi_bound", "fitted_score"]
_STANDARD_TABLES = ["means", "classes", "reaching", "likeness", "yardsticks", "warnings"]


@functools.cache
def versions() -> dict[str, str]:
    found = {name: each.version for name in _PACKAGES.split() for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **found}


def compared_name(kind: str, metric: str) -> str:
    """That of the figure of a metric's "difference" or "ratio"."""
    return kind + metric.removeprefix("excess").replace("_risk", "")


def standard_outputs(factors: list[str], metrics: list[str], questions: dict[str, object]) -> Iterator[str]:
    """The files that the standard report may have, for curves with these factors and further metrics."""
    figures = [*STANDARD_FIGURES, *metrics, *(f"against_{name}" for name in factors)]
    if questions.get("baseline"):
        figures += [compared_name("difference", metric) for metric in ("excess_risk", *metrics)]
    figures += Questions.read(questions).figures.names
    for name in figures:
        yield from (f"figures/{file_name(name)}.{kind}" for kind in ("pdf", "png"))
    yield from (f"tables/{name}.csv" for name in _STANDARD_TABLES)


def asked_outputs(questions: dict[str, object]) -> list[str]:
    names = {"baseline": "comparisons.csv", "target": "sample_sizes.csv"}
    return [name for question, name in names.items() if questions.get(question)]


def outputs_of(manifest: Manifest, extras: Extras) -> list[str]:
    """Every file that a study's report may write, as patterns."""
    tables = {
        "results",
        "stored",
        *(stored_request.table for entry in manifest.entries for stored_request in entry.requests),
    }
    if tables & {"population", "span"}:
        tables.add("references")
    names = [
        *EVERY_REPORT,
        "results.csv",
        "costs.csv",
        "warnings.csv",
        f"{EARLIER}/.draft",
        *asked_outputs(manifest.questions),
    ]
    names += [f"{table}.parquet" for table in tables]
    if manifest.provenance.config:
        names.append("config.yaml")
    if extras.kept:
        names += [name for exhibit in extras.kept.exhibits for name in exhibit.files]
    if (
        manifest.standard_figures or manifest.has_findings or manifest.questions.get("figures", {}).get("name")
    ):  # findings that fail give way to the standard report
        factors = list({name for entry in manifest.entries for name in entry.columns})
        metrics = list({name for entry in manifest.entries if entry.facts for name in entry.facts.metrics})
        names += standard_outputs(factors, metrics, manifest.questions)
        if manifest.questions.get("figures", {}).get("animation"):
            names.append("figures/animation.gif")
    return [*names, *_own_outputs(extras)]


def _own_outputs(extras: Extras) -> Iterator[str]:
    """The names that the file of the findings gives to its figures and tables.

    Any other is checked as it is written.
    """
    if extras.findings is None:
        return
    try:
        if isinstance(extras.findings, str):  # without importing it, and matplotlib with it
            path = importlib.util.find_spec(extras.findings.rpartition(".")[0]).origin  # type: ignore[union-attr]
        else:
            path = inspect.getsourcefile(extras.findings)
        nodes = ast.walk(ast.parse(Path(str(path)).read_bytes()))
    except (OSError, TypeError, ValueError, ImportError, AttributeError, SyntaxError):  # as in a notebook
        return
    for call in (node for node in nodes if isinstance(node, ast.Call) and node.args):
        kind, name = ast.unparse(call.func).rpartition(".")[2], call.args[0]
        if kind in ("Plot", "Chart") and isinstance(name, ast.Constant):
            yield from (f"figures/{file_name(name.value)}.{suffix}" for suffix in ("pdf", "png"))
        if kind == "Table" and isinstance(name, ast.Constant):
            yield f"tables/{file_name(name.value)}.csv"


@dataclass(frozen=True)
class Drawn:
    """What drawing a report gave.

    Attributes
    ----------
    sentences, remarks : those that open the page, and notices of the drawing itself.
    findings, exhibits, is_standard : as for `Notes`.
    inputs : a hash of what it was made from.
    """

    sentences: list[Sentence]
    remarks: list[str] = field(default_factory=list)
    findings: list[Sentence] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    is_standard: bool = False
    inputs: str | None = None


def inputs_of(context: Context, extras: Extras) -> str | None:
    """A hash of all that a report is made from; None where that is unknown, as for a user's own findings."""
    if context.stamp is None or not (extras.findings is None or str(extras.findings).startswith("simulate.")):
        return None
    # Only the first of each path: in a checkout, the second is the whole repository, results and all.
    roots = [Path(importlib.import_module(name).__path__[0]) for name in ("simulate", "simulate.experiments")]
    code = {path for root in roots for path in root.rglob("*") if path.suffix in (".py", ".html", ".csv")}
    stamps = sorted(f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in code)
    settings = [repr(vars(extras)), repr({**vars(context), "failures": None})]
    return digest([settings, versions(), stamps])


def standing(ledger: Ledger, inputs: str | None) -> Drawn | None:
    """The folder's report, if it is whole and was made from the same inputs."""
    try:
        drawn = TypeAdapter(Drawn).validate_python(ledger.sealed())
    except ValueError:
        return None
    return drawn if inputs and drawn.inputs == inputs else None
