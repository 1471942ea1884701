"""Writing a study's output folder: its tables, its figures and one self-contained HTML page."""

import base64
import io
import json
import platform
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from simulate.core.files import write
from simulate.report import style, wording
from simulate.report.content import Context, Evidence, Finding, Item, Plot, Table, file_name
from simulate.report.exports import write_csv, write_latex, write_parquet
from simulate.report.figures import standard_items
from simulate.sweep import store

_PACKAGES = "boosting-consistency numpy scipy numba pandas pyarrow joblib hydra-core scikit-learn matplotlib seaborn"


def write_tables(folder: Path, evidence: Evidence) -> None:
    for name, table in (("summary", evidence.summary), ("verdicts", evidence.verdicts)):
        write_csv(folder / f"{name}.csv", table)
        shown = table.filter(["case", "schedule", "n", "t", "metric", "mean", "se", "median", "replicates", "failed"])
        write_latex(
            folder / f"{name}.tex",
            shown
            if name == "summary"
            else table.filter(regex="^(case|schedule|metric|verdict|basis|limit|rate.*|floor_high|n_m..)$"),
        )
    if evidence.cases:  # someone's own table may be the very file that this would overwrite
        write_csv(folder / "results.csv", evidence.results)
        for name, table in {**evidence.tables, "results": evidence.results}.items():
            write_parquet(folder / f"{name}.parquet", table)


def write_report(
    folder: Path,
    evidence: Evidence,
    context: Context,
    findings: Callable[[Evidence], Iterable[Item]] | None = None,
    standard_figures: bool = True,
) -> tuple[list[str], list[str]]:
    """Write everything, and return the sentences that open the page, and its notices."""
    start = time.process_time()
    write_tables(folder, evidence)
    with style.theme(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # a label in a script that DejaVu lacks
        items = list(findings(evidence)) if findings else []
        if not any(isinstance(item, Finding) for item in items):
            items += wording.answer(evidence)
        items += standard_items(evidence) if standard_figures else []
        sections = [_section(folder, item) for item in items if not isinstance(item, Finding)]
    _remove_stale(folder, [item for item in items if not isinstance(item, Finding)])
    sentences = [item.text for item in items if isinstance(item, Finding)]
    provenance = _provenance(context, {**context.seconds, "report": time.process_time() - start})
    write(folder / "provenance.json", json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")
    if context.config:
        write(folder / "config.yaml", context.config)
    template = _templates().get_template("page.html")
    judged = (
        evidence.verdicts[evidence.verdicts["metric"] != "overall"] if len(evidence.overall) else evidence.verdicts[:0]
    )
    details = judged.assign(rate=[wording.rate(row) for row in judged.itertuples()])
    page = template.render(
        context=context,
        notices=context.notices,
        sentences=sentences,
        verdicts=wording.verdict_table(evidence),
        details=details[["case", "schedule", "metric", "verdict", "rate", "reason"]],
        parts=pd.DataFrame([case.columns for case in evidence.cases if case.points]),
        sections=sections,
        provenance=provenance,
        number=wording.number,
    )
    write(folder / "report.html", page)
    return sentences, list(context.notices)


def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("simulate.report", "")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def summary_html(evidence: Evidence, sentences: Sequence[str], notices: Sequence[str], failures: pd.DataFrame) -> str:
    """The top of the page, for a notebook."""
    verdicts = wording.verdict_table(evidence) if len(evidence.overall) else wording.means_table(evidence)
    causes = [error.rpartition("\nReplay: ")[0].splitlines()[-1] for error in failures.get("error", [])]
    notes = [*notices, *(f"Failed: {cause}" for cause in list(dict.fromkeys(causes))[:5])]
    return _templates().get_template("answer.html").render(sentences=sentences, verdicts=verdicts, notices=notes)


def _section(folder: Path, item: Plot | Table) -> dict[str, Any]:
    section: dict[str, Any] = {"title": item.title, "caption": item.caption, "name": file_name(item)}
    home = folder / ("tables" if isinstance(item, Table) else "figures")
    home.mkdir(exist_ok=True)
    if isinstance(item, Table):
        write_csv(home / f"{file_name(item)}.csv", item.rows)
        return section | {"rows": item.rows}
    png, pdf = io.BytesIO(), io.BytesIO()
    item.figure.savefig(png, format="png", dpi=160)
    raster, vector = (home / f"{file_name(item)}.{kind}" for kind in ("png", "pdf"))
    # Embedding fonts is slow, so a figure that has not changed by one pixel keeps its PDF.
    if not (vector.exists() and raster.exists() and raster.read_bytes() == png.getvalue()):
        item.figure.set_layout_engine("none")  # the layout is done
        item.figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
        raster.unlink(missing_ok=True)  # so that an interruption cannot leave it beside another figure's PDF
        write(vector, pdf.getvalue())
        write(raster, png.getvalue())
    return section | {
        "png": base64.b64encode(png.getvalue()).decode(),
        "width": round(110 * item.figure.get_figwidth()),
    }


def _remove_stale(folder: Path, items: Sequence[Plot | Table]) -> None:
    """Remove what the last report drew and this one does not, so that no figure outlives its config."""
    listing = folder / ".drawn"
    now = {f"figures/{file_name(item)}.{kind}" for item in items if isinstance(item, Plot) for kind in ("png", "pdf")}
    now |= {f"tables/{file_name(item)}.csv" for item in items if isinstance(item, Table)}
    before = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    for path in (*folder.glob("figures/*"), *folder.glob("tables/*")):
        if path.relative_to(folder).as_posix() in before - now:
            path.unlink(missing_ok=True)
    write(listing, "\n".join(sorted(now)))


def _provenance(context: Context, seconds: Mapping[str, float]) -> dict[str, Any]:
    versions = {name: found.version for name in _PACKAGES.split() for found in metadata.distributions(name=name)}
    return {
        "command": context.command,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "platform": platform.platform(),
        "versions": {"python": platform.python_version(), **versions},
        "store_format": store.FORMAT,
        "numerics_revision": store.REVISION,
        "user_code": dict(context.sources),
        "cpu_seconds": {stage: round(value, 2) for stage, value in seconds.items()},
    }
