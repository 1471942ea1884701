"""Writing a study's output folder: its tables, its figures and one self-contained HTML page."""

import base64
import functools
import io
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from simulate.analysis.factors import BOOKKEEPING
from simulate.core.columns import CURVE
from simulate.core.garbage import rarely_collected
from simulate.core.numerals import number
from simulate.core.optional_output import optional_output
from simulate.core.paths import published
from simulate.core.words import Command, MinorNotice, in_front
from simulate.report import latex, outputs, wording
from simulate.report.content import Chart, Context, Extras, Finding, Kept, Movie, Plot, Table, file_name
from simulate.report.evidence import Evidence
from simulate.report.exports import as_csv, as_parquet
from simulate.report.outputs import Drawn
from simulate.report.sentences import causes, doubts, opening, statements
from simulate.report.subject import subject_of
from simulate.report.tables import opening_table, table_note, verdict_table
from simulate.store import disk
from simulate.store.ledger import Ledger
from simulate.store.manifest import Exhibit, as_sentences, as_texts

_ALWAYS_REPLACED = ["results.csv", "results.parquet", "summary.csv", "verdicts.csv", "provenance.json"]
"""The old ones can stay until the new ones take their place."""
DPI = 200
_NEED_CASES = ("animation", "fitted_score")
"""The standard figures that rows alone may not give."""


@dataclass(frozen=True, eq=False)
class _Section:
    """An exhibit with the content of its files. `rows` are those of a table."""

    exhibit: Exhibit
    contents: Sequence[bytes]
    rows: pd.DataFrame | None = None

    @property
    def image(self) -> str:
        kind = self.exhibit.files[0].rpartition(".")[2]
        return f"data:image/{kind};base64,{base64.b64encode(self.contents[0]).decode()}"


def _tables(evidence: Evidence, remarks: list[str]) -> Iterator[tuple[str, str | bytes]]:
    """The name and the content of each file. Rows of other studies come first, since the rest may replace them."""
    tables = {"summary": evidence.summary, "verdicts": evidence.verdicts, "ranking": evidence.ranking}
    for name in ("comparisons", "sample_sizes", "costs", "warnings"):
        if len(rows := getattr(evidence, name)):
            tables[name] = rows
    for name, rows in evidence.tables.items():
        if name != "stored" or not _is_all_in(rows, evidence.results):
            yield f"{name}.parquet", as_parquet(rows)
    if evidence.tables:  # an analysis has none, and its input may be the very file that this would overwrite
        tables["results"] = evidence.results
    yield from ((f"{name}.csv", as_csv(rows)) for name, rows in tables.items())
    for name, table in (("summary.tex", latex.means_table), ("verdicts.tex", latex.verdicts_table)):
        with optional_output(name, remarks):
            yield name, table(evidence)


def _is_all_in(stored: pd.DataFrame, results: pd.DataFrame) -> bool:
    return "key" in stored and len(stored) <= len(results)


def write_report(ledger: Ledger, evidence: Evidence, context: Context, extras: Extras) -> Drawn:
    """Write everything, unless the folder has it already."""
    context = replace(context, earlier=_links_to_earlier(ledger))
    inputs = outputs.inputs_of(context, extras)
    if standing := outputs.standing(ledger, inputs):
        return standing
    start = time.process_time()
    kept = list(_kept(extras.kept)) if extras.kept else []
    ledger.clear(keep=[*_ALWAYS_REPLACED, *(name for section in kept for name in section.exhibit.files)])
    lines = []

    def write(name: str, content: str | bytes) -> None:
        lines.append(ledger.write(name, content))

    remarks: list[str] = []
    tables = dict(_tables(evidence, remarks))
    for name, content in tables.items():
        write(name, content)
    with rarely_collected():
        drawn, sections = _draw(evidence, extras, kept, remarks)
    for section in sections:
        for name, content in zip(section.exhibit.files, section.contents, strict=True):
            write(name, content)
    context = _published(context, drawn.remarks)
    provenance = _provenance(context, {**context.seconds, "report": time.process_time() - start})
    write("provenance.json", json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")
    if context.provenance.config:
        write("config.yaml", context.provenance.config)
    links = sorted(name for name in tables if not name.endswith(".parquet"))
    write("report.html", _page(evidence, context, as_texts(drawn.sentences), sections, links, provenance) + "\n")
    drawn = replace(drawn, inputs=inputs)
    ledger.seal(lines, asdict(drawn))
    return drawn


def _links_to_earlier(ledger: Ledger) -> list[str]:
    pages = [folder / "report.html" for folder in ledger.earlier().values()]
    return [(page if page.is_file() else page.parent).relative_to(ledger.folder).as_posix() for page in pages]


def _published(context: Context, remarks: Sequence[str]) -> Context:
    """The terminal shows paths as they are, so that its commands can be run. The files do not."""
    failures = context.failures
    if len(failures):
        failures = failures.assign(replay=[published(command, context.labels) for command in failures["replay"]])
    notices = [
        Command(published(notice, context.labels)) if isinstance(notice, Command) else notice
        for notice in dict.fromkeys([*context.notices, *remarks])
    ]
    return replace(context, provenance=context.provenance.published(context.labels), notices=notices, failures=failures)


def _page(
    evidence: Evidence,
    context: Context,
    sentences: Sequence[str],
    sections: Sequence[_Section],
    links: Sequence[str],
    provenance: Mapping[str, Any],
) -> str:
    judged, answer = evidence.verdicts.query("metric != 'overall'"), opening_table(evidence)
    if evidence.overall.empty:
        judged = judged[:0]
        if evidence._lead.is_about_n:  # the means have a table among the figures
            answer = answer[:0]
    details = judged.assign(rate=[wording.rate(row) for row in judged.itertuples()])
    parts = evidence.curves.drop_duplicates("case") if evidence.facts else pd.DataFrame()
    if len(parts):
        parts = parts.assign(parameters=parts["case"].map(context.parameters))
    template = _templates().get_template("page.html")
    return template.render(
        context=context,
        **_top(evidence, sentences, context.notices),
        answer=answer,
        subject=list(subject_of(evidence, context.parameters)),
        links=links,
        details=details[[*CURVE, "metric", "verdict", "rate", "reason"]],
        parts=parts.drop(columns=["title", "schedule", "alpha", *BOOKKEEPING], errors="ignore"),
        sections=sections,
        provenance=provenance,
        number=number,
    )


def _draw(
    evidence: Evidence, extras: Extras, kept: Sequence[_Section], remarks: list[str]
) -> tuple[Drawn, list[_Section]]:
    """A kept section takes the place of a standard one of its name."""
    if extras.findings is None and not extras.standard_figures and not evidence.figures.names:
        return Drawn(as_sentences(opening(evidence, list(extras.function()(evidence)), remarks)), remarks), list(kept)
    from simulate.report import fonts, sheet  # matplotlib, which a report that still stands does without

    exhibits = _Exhibits(evidence)
    with sheet.theme(evidence.figures, evidence.words, DPI):
        items = list(extras.function()(evidence))
        for item in items:
            if not isinstance(item, Finding | Plot | Chart | Table):
                raise TypeError(f"findings must yield Finding, Plot, Chart or Table objects, not {item!r:.80}")
        own = [*kept, *exhibits.sections(item for item in items if not isinstance(item, Finding))]
        standard = list(exhibits.standard(own, remarks, has_all=extras.standard_figures))
    drawn = Drawn(
        sentences=as_sentences(opening(evidence, items, remarks)),
        remarks=[*remarks, *exhibits.notices(), *fonts.notices(evidence.words)],
        findings=as_sentences(item.text for item in items if isinstance(item, Finding)),
        exhibits=[section.exhibit for section in own] + [s.exhibit for s in standard if s.exhibit.name in _NEED_CASES],
        is_standard=extras.standard_figures,
    )
    places = {"consistency": -1, "animation": 1, "fitted_score": 1} | dict.fromkeys(
        map(file_name, evidence.figures.names), -2
    )
    return drawn, sorted([*own, *standard], key=lambda section: places.get(section.exhibit.name, 0))


@dataclass
class _Exhibits:
    """Draws a report's figures, and keeps the options that each of them `ignored`."""

    evidence: Evidence
    ignored: list[dict[str, str]] = field(default_factory=list)

    def sections(self, items: Iterable[Plot | Chart | Movie | Table]) -> Iterator[_Section]:
        from simulate.report.plotting import rendered

        for item in items:
            shown: Plot | Chart | Movie | Table | None = item
            if isinstance(item, Plot | Chart):
                shown, ignored = rendered(self.evidence, item)
                self.ignored.append(ignored)
            if isinstance(shown, Plot | Movie | Table):
                yield _section(shown)

    def standard(self, own: Sequence[_Section], remarks: list[str], *, has_all: bool) -> Iterator[_Section]:
        """The figures that `figures.name` asks for, and the standard ones whose names the study has not taken."""
        from simulate.report.figures import asked_sources, standard_sources

        taken = {Path(section.exhibit.files[0]).with_suffix("") for section in own}
        for _, source in (*asked_sources(self.evidence), *(standard_sources(self.evidence) if has_all else ())):
            with optional_output("A figure", remarks):
                for item in source():
                    if (
                        path := Path("tables" if isinstance(item, Table) else "figures", file_name(item.name))
                    ) not in taken:
                        taken.add(path)
                        yield from self.sections([item])

    def notices(self) -> Iterator[str]:
        for option in self.evidence.figures.chosen:
            if self.ignored and all(option in ignored for ignored in self.ignored):
                yield (
                    f"figures.{option} has no effect on this report, since {self.ignored[0][option]}".rstrip(".") + "."
                )


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("simulate.report", "")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def summary_html(evidence: Evidence, sentences: Sequence[str], notices: Sequence[str], failures: pd.DataFrame) -> str:
    """The top of the page, for a notebook."""
    top = _top(evidence, sentences, [*notices, *causes(failures)])
    return _templates().get_template("notebook.html").render(**top, answer=opening_table(evidence))


def _top(evidence: Evidence, sentences: Sequence[str], notices: Sequence[str]) -> dict[str, Any]:
    shown = [*statements(evidence), *in_front(sentences)]
    return {
        "sentences": shown,
        "notices": in_front(notices),
        "doubts": [*filter(None, [table_note(evidence)]), *doubts(evidence)],
        "minor": [sentence for sentence in sentences if sentence not in shown],
        "routine": [notice for notice in notices if isinstance(notice, MinorNotice)],
        "verdicts": verdict_table(evidence),
    }


def _kept(kept: Kept) -> Iterator[_Section]:
    for exhibit in kept.exhibits:
        contents = [(kept.folder / name).read_bytes() for name in exhibit.files]
        is_table = exhibit.files[0].endswith(".csv") and contents[0].strip()
        rows = None
        if is_table:
            rows = pd.read_csv(io.BytesIO(contents[0]), na_values=[""], keep_default_na=False)
        yield _Section(exhibit, contents, rows)


def _section(item: Plot | Movie | Table) -> _Section:
    name = file_name(item.name)
    exhibit = Exhibit(name, str(item.title), str(item.caption), [], bool(item.folded))
    if isinstance(item, Table):
        return _Section(replace(exhibit, files=[f"tables/{name}.csv"]), [as_csv(item.rows).encode()], item.rows)
    if isinstance(item, Movie):
        return _Section(replace(exhibit, files=[f"figures/{name}.gif"]), [item.animation.as_gif(dpi=110)])
    from simulate.report.sheet import settle_layout

    png, pdf = io.BytesIO(), io.BytesIO()
    item.figure.set_dpi(DPI)
    settle_layout(item.figure)
    item.figure.savefig(png, format="png", dpi=DPI)
    item.figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    files, width = [f"figures/{name}.png", f"figures/{name}.pdf"], round(130 * item.figure.get_figwidth())
    return _Section(replace(exhibit, files=files, width=width), [png.getvalue(), pdf.getvalue()])


def _provenance(context: Context, seconds: Mapping[str, float]) -> dict[str, Any]:
    """The platform and the versions are those that computed the rows."""
    origin = context.provenance
    provenance = {
        "command": origin.command,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "platform": origin.platform,
        "versions": origin.versions,
        "store_format": disk.FORMAT,
        "numerics_revision": disk.REVISION,
        "user_code": origin.user_code,
        "cpu_seconds": {stage: round(value, 2) for stage, value in seconds.items()},
    }
    if origin.versions != outputs.versions():
        provenance["report_versions"] = outputs.versions()
    if context.source is not None:
        provenance["input"] = context.source
    return provenance
