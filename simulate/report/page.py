"""Writing a study's output folder: its tables, its figures and one self-contained HTML page."""

import base64
import io
import json
import platform
import tempfile
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from simulate.core.files import write
from simulate.formats.words import Aside, in_front
from simulate.report import latex, wording
from simulate.report.content import Context, Evidence, Extras, Finding, Item, Movie, Plot, Table, file_name
from simulate.report.exports import write_csv, write_parquet
from simulate.report.manifest import Manifest, versions
from simulate.store import disk


def opening(evidence: Evidence, own: Sequence[Item]) -> list[str]:
    """A study's own sentences or else the standard ones, and then the answers to what was asked."""
    findings = [item for item in own if isinstance(item, Finding)] or wording.answer(evidence)
    further = (*wording.contradictions(evidence), *wording.above_the_least(evidence), *wording.asked(evidence))
    return [finding.text for finding in (*findings, *further)]


def _write_tables(manifest: Manifest, evidence: Evidence) -> None:
    tables = {"summary": evidence.summary, "verdicts": evidence.verdicts}
    tables |= {
        name: rows
        for name in ("comparisons", "sample_sizes", "costs", "warnings")
        if len(rows := getattr(evidence, name))
    }
    if evidence.cases:  # someone's own table may be the very file that this would overwrite
        tables["results"] = evidence.results
        for name, table in {**evidence.tables, "results": evidence.results}.items():
            write_parquet(manifest.claim(f"{name}.parquet"), table)
    for name, table in tables.items():
        write_csv(manifest.claim(f"{name}.csv"), table)
    write(manifest.claim("summary.tex"), latex.means_table(evidence))
    write(manifest.claim("verdicts.tex"), latex.verdicts_table(evidence))


def write_report(folder: Path, evidence: Evidence, context: Context, extras: Extras) -> tuple[list[str], list[str]]:
    """Write everything that is out of date, and return the sentences that open the page, and its notices."""
    manifest = Manifest.of(folder, evidence, context, extras)
    if said := manifest.standing():
        return said
    start = time.process_time()
    manifest.clear()
    _write_tables(manifest, evidence)
    sentences, sections, notices = _drawn(manifest, evidence, extras)
    notices = [*context.notices, *notices]
    provenance = _provenance(context, {**context.seconds, "report": time.process_time() - start})
    write(manifest.claim("provenance.json"), json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")
    if context.config:
        write(manifest.claim("config.yaml"), context.config)
    judged = evidence.verdicts.query("metric != 'overall'") if len(evidence.overall) else evidence.verdicts[:0]
    details = judged.assign(rate=[wording.rate(row) for row in judged.itertuples()])
    page = (
        _templates()
        .get_template("page.html")
        .render(
            context=context,
            **_top(evidence, sentences, notices),
            answer=wording.answer_table(evidence)[: len(evidence.overall)],
            details=details[["case", "schedule", "metric", "verdict", "rate", "reason"]],
            parts=pd.DataFrame([case.columns for case in evidence.cases if case.points]),
            sections=sections,
            provenance=provenance,
            number=wording.number,
        )
    )
    write(manifest.claim("report.html"), page)
    manifest.seal(sentences, notices)
    return sentences, notices


def _drawn(manifest: Manifest, evidence: Evidence, extras: Extras) -> tuple[list[str], list[dict[str, Any]], list[str]]:
    """The sentences, the sections of the page, and any notice about fonts."""
    if extras.findings is None and not extras.standard_figures:
        return opening(evidence, []), [], []
    from simulate.report import fonts, style  # matplotlib, which a report that still stands does without
    from simulate.report.figures import standard_items

    with style.theme(evidence.figures, evidence.words):
        items = list(extras.function()(evidence))
        for item in items:
            if not isinstance(item, Finding | Plot | Table):
                raise TypeError(f"findings must yield Finding, Plot or Table objects, not {item!r:.80}")
        standard = list(standard_items(evidence)) if extras.standard_figures else []
        shown = sorted([*items, *standard], key=lambda item: getattr(item, "name", "") != "consistency")
        sections = [_section(manifest, item) for item in shown if not isinstance(item, Finding)]
    lacking = "".join(sorted(fonts.lacking(evidence.words, fonts.covering(evidence.words))))
    notice = (
        f"No installed font has the characters {lacking[:20]}, so the figures show their code points. Install a font "
        "that has them, such as Noto Sans CJK, and clear matplotlib's cache; or rename them with figures.labels."
    )
    return opening(evidence, items), sections, [notice] if lacking else []


def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("simulate.report", "")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def summary_html(evidence: Evidence, sentences: Sequence[str], notices: Sequence[str], failures: pd.DataFrame) -> str:
    """The top of the page, for a notebook."""
    top = _top(evidence, sentences, [*notices, *wording.causes(failures)])
    return _templates().get_template("notebook.html").render(**top, answer=wording.answer_table(evidence))


def _top(evidence: Evidence, sentences: Sequence[str], notices: Sequence[str]) -> dict[str, Any]:
    return {
        "sentences": in_front(sentences),
        "notices": in_front(notices),
        "doubts": wording.doubts(evidence),
        "quotable": [sentence for sentence in sentences if isinstance(sentence, Aside)],
        "routine": [notice for notice in notices if isinstance(notice, Aside)],
        "verdicts": wording.verdict_table(evidence),
    }


def _section(manifest: Manifest, item: Plot | Movie | Table) -> dict[str, Any]:
    name = file_name(item)
    section: dict[str, Any] = {"title": item.title, "caption": item.caption, "name": name, "folded": item.folded}
    if isinstance(item, Table):
        write_csv(manifest.claim(f"tables/{name}.csv"), item.rows)
        return section | {"rows": item.rows}
    if isinstance(item, Movie):
        with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
            item.animation.save(Path(folder, "film.gif"), dpi=110)
            gif = Path(folder, "film.gif").read_bytes()
        write(manifest.claim(f"figures/{name}.gif"), gif)
        return section | {"image": _embedded(gif, "gif"), "file": f"{name}.gif", "width": 760}
    png, pdf = io.BytesIO(), io.BytesIO()
    item.figure.savefig(png, format="png", dpi=200)
    item.figure.set_layout_engine("none")  # the layout is done
    item.figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    write(manifest.claim(f"figures/{name}.pdf"), pdf.getvalue())
    write(manifest.claim(f"figures/{name}.png"), png.getvalue())
    return section | {
        "image": _embedded(png.getvalue(), "png"),
        "file": f"{name}.pdf",
        "width": round(130 * item.figure.get_figwidth()),
    }


def _embedded(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _provenance(context: Context, seconds: Mapping[str, float]) -> dict[str, Any]:
    return {
        "command": context.command,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "platform": platform.platform(),
        "versions": {"python": platform.python_version(), **versions()},
        "store_format": disk.FORMAT,
        "numerics_revision": disk.REVISION,
        "user_code": dict(context.sources),
        "cpu_seconds": {stage: round(value, 2) for stage, value in seconds.items()},
    }
