"""From format 1 to format 2. This module, `recognising` and `former_keys` read what earlier releases wrote.

A store of format 1 has rows under keys, and nothing that says whose they are. Only the tables of the folder's last
report do, so each stored record is found in those by its values, which gives a manifest. The facts behind that report's
verdicts were never stored, so its verdicts, sentences and figures are kept as they are, in notes. The old parts are not
touched: format 2 reads them as they stand. Keys that no table shows stay unlabelled until `former_keys` finds them.
"""

import contextlib
import html
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv

from simulate.core.paths import published
from simulate.core.words import MinorNotice
from simulate.store.collect import collect
from simulate.store.disk import FORMAT, ROWS, Store
from simulate.store.ledger import Ledger
from simulate.store.manifest import (
    CaseFacts,
    CurveFacts,
    Entry,
    Exhibit,
    Manifest,
    Notes,
    Provenance,
    StoredRequest,
    as_sentences,
)
from simulate.store.migration.recognising import TEXT_COLUMNS, requests_of

_ALWAYS_WRITTEN = ["report.html", "provenance.json", "summary.csv", "summary.tex", "verdicts.csv", "verdicts.tex"]
_BOOKKEEPING = [".drawn", ".report.json", ".analysed"]
_LATER_VERDICT_COLUMNS: dict[str, Any] = {
    **{"basis": "curve", "held_back_by": "", "needs": "", "no_limit": "", "next": ""},
    **{"power_law": True, "contradicts_theory": False},
    **dict.fromkeys(["limit", "limit_error", "floor_low", "n_far", "farthest_mean", "farthest_se"], np.nan),
}
"""What earlier releases lacked, with the value that claims nothing more than they did."""
_REMARK = "An earlier release wrote this folder. {}. To judge it anew, add `report` to the command that made it."
_TEXTS = ["reason", "theory", "held_back_by", "needs", "no_limit", "next"]


@dataclass(frozen=True)
class Migrated:
    """What a folder must gain. `files` are those that simulate wrote there."""

    manifests: Sequence[Manifest] = ()
    notes: Sequence[Notes] = ()
    files: Sequence[str] = ()
    has_old_store: bool = False


def _has_old_store(store: Store) -> bool:
    return store.declared_format != FORMAT and (store.declared_format == 1 or 1 in store.formats().values())


def is_old(folder: Path, store: Store) -> bool:
    """Whether its store is of format 1, or it lacks the list of files that every later release writes."""
    return _has_old_store(store) or not Ledger(folder).exists


def migrate(folder: Path, store: Store) -> Migrated:
    """It writes nothing. A migration that was killed is made again, so this must give the same in every process."""
    if not _has_old_store(store):  # but it may hold an analysis, which has no store
        return Migrated(files=[] if Ledger(folder).exists else _written(folder, []))
    contents = store.read()
    names = sorted({c.removeprefix(ROWS) for part in contents.parts.values() for c in part.column_names if ROWS in c})
    tables = {name: rows for name in ("results", *names) if (rows := _table(folder, name)) is not None}
    found = {name: list(requests_of(name, tables[name], contents)) for name in tables}
    found = {
        name: requests for name, requests in found.items() if requests and (name in names or "search" in tables[name])
    }
    files = [] if Ledger(folder).exists else _written(folder, list(found))
    if not found:
        return Migrated(files=files, has_old_store=True)
    page = _text(folder / "report.html")
    manifest = _manifest(folder, page, _entries(folder, found, tables.get("results")))
    return Migrated([manifest], [_notes(folder, page, manifest, store, tables)], files, has_old_store=True)


# Files


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    return path.read_text(encoding="utf-8", errors="replace")


def _mapping(path: Path) -> dict[str, Any]:
    """A file of JSON or YAML. One that is missing or is something else says nothing."""
    with contextlib.suppress(ValueError, yaml.YAMLError):
        content = (json.loads if path.suffix == ".json" else yaml.safe_load)(_text(path))
        if isinstance(content, dict):
            return content
    return {}


def _csv(path: Path) -> pd.DataFrame:
    """Names stay text, without the quote that keeps a spreadsheet from running them."""
    options = csv.ConvertOptions(
        column_types=dict.fromkeys(TEXT_COLUMNS, pa.string()), null_values=[""], strings_can_be_null=True
    )
    rows: pd.DataFrame = csv.read_csv(path, None, csv.ParseOptions(newlines_in_values=True), options).to_pandas()
    return rows.replace(r"^'(?=\s*[=+\-@])", "", regex=True)


def _table(folder: Path, name: str, kinds: Sequence[str] = ("parquet", "csv")) -> pd.DataFrame | None:
    for kind in kinds:
        with contextlib.suppress(OSError, ValueError, pa.ArrowException):
            if kind == "csv":
                return _csv(folder / f"{name}.csv")
            return pd.read_parquet(folder / f"{name}.parquet")
    return None


def _written(folder: Path, tables: Sequence[str]) -> list[str]:
    """The files that an earlier release wrote. Each listed some of them, and the last kept their sizes too."""
    provenance = _mapping(folder / "provenance.json")
    names = {f"{name}.parquet" for name in tables}
    if provenance.get("store_format", 1) != 1:  # such a folder had a ledger, and somebody has deleted it
        return []
    if "store_format" in provenance:
        names |= {*_ALWAYS_WRITTEN, *_BOOKKEEPING, *_text(folder / ".drawn").splitlines()}
        if "measurements" in _text(folder / "config.yaml") and tables:
            names.add("config.yaml")
    if tables:
        for name, kind in (("results", "csv"), ("references", "parquet")):
            if (rows := _table(folder, name, [kind])) is not None and {"case", "search", "replicate"} <= set(rows):
                names.add(f"{name}.{kind}")
    if tables and _ingredients(folder):
        names.add("ingredients.json")
    stamps = [stamp.rsplit(" ", 2) for stamp in _mapping(folder / ".report.json").get("files", [])]
    sizes = {name: int(size) for name, size, _ in stamps}
    paths = {name: folder / name for name in sorted(names) if (folder / name).is_file() and ".." not in name}
    return [name for name, path in paths.items() if sizes.get(path.name, path.stat().st_size) == path.stat().st_size]


def analysed_file(folder: Path) -> Path | None:
    """The input of an earlier release's analysis. The first left no record of it but its command."""
    command = str(_mapping(folder / "provenance.json").get("command"))
    source = _text(folder / ".analysed") or "".join(re.findall(r"^python -m simulate analyze '?(.+?)'?$", command))
    return Path(source) if source else None


def _ingredients(folder: Path) -> dict[str, dict[str, str]]:
    found = _mapping(folder / "ingredients.json")
    if not all(isinstance(hashes, dict) for hashes in found.values()):
        return {}
    return found


# The manifest


def _entries(
    folder: Path, found: Mapping[str, Sequence[tuple[dict[str, Any], StoredRequest]]], results: pd.DataFrame | None
) -> list[Entry]:
    jobs = []
    cases: dict[str, tuple[dict[str, Any], list[StoredRequest]]] = {}
    for columns, stored_request in itertools.chain(*found.values()):
        if columns:
            cases.setdefault(columns["case"], (columns, []))[1].append(stored_request)
        else:
            jobs.append(Entry({}, [stored_request], 1))
    # A label was written by hand if the other columns do not tell the cases apart.
    has_titles = len({repr({**columns, "case": None}) for columns, _ in cases.values()}) < len(cases)
    risks: Any = {}
    if results is not None and "bayes_risk" in results:
        risks = results.groupby(["case", "n"])["bayes_risk"].first().to_dict()
    ingredients = _ingredients(folder)
    for label, (columns, requests) in cases.items():
        places = [stored_request.place for stored_request in requests if stored_request.table == "results"]
        curves = {place["schedule"]: CurveFacts(place["schedule"], place["alpha"]) for place in places}
        sample = repr([value for name, value in columns.items() if name.startswith(("distribution", "seed"))])
        own = {place["n"]: risks[label, place["n"]] for place in places if (label, place["n"]) in risks}
        facts = CaseFacts(label if has_titles else "", sample, list(curves.values()), bayes_risks=own)
        jobs.append(Entry(columns, requests, 1, None, ingredients.get(label, {}), facts))
    return jobs


# What the report said


def _found(pattern: str, page: str) -> list[str]:
    return [published(html.unescape(text)) for text in re.findall(pattern, page, re.DOTALL)]


def _manifest(folder: Path, page: str, entries: list[Entry]) -> Manifest:
    provenance = _mapping(folder / "provenance.json")
    is_ours = "store_format" in provenance and "measurements" in _text(folder / "config.yaml")
    config = _mapping(folder / "config.yaml") if is_ours else {}
    return Manifest(
        title=next(iter(_found("<h1>(.*?)</h1>", page)), folder.resolve().name),
        entries=entries,
        questions={"figures": config["figures"]} if config.get("figures") else {},
        standard_figures=config.get("standard_figures", not page or "figures/excess_risk.pdf" in page),
        provenance=Provenance(
            command=published(provenance.get("command", "")),
            config=published(_text(folder / "config.yaml")) if config else "",
            platform=provenance.get("platform", ""),
            versions=provenance.get("versions", {}),
            user_code={published(path): content for path, content in provenance.get("user_code", {}).items()},
        ),
    )


def _notes(folder: Path, page: str, manifest: Manifest, store: Store, tables: Mapping[str, pd.DataFrame]) -> Notes:
    collected = collect(manifest.entries, store.read())
    shown, stored = (len(each.get("results", ())) for each in (tables, collected.tables))
    records = store.size() + max(shown - stored, 0)
    if shown != stored:  # the report was of other rows than the store now has
        remark = _REMARK.format("Its last report was of other rows than it now holds, so each curve is judged alone")
        return Notes(manifest.name, collected.stamp, records, notices=as_sentences([remark]))
    notices = _found('<p class="notice">(.*?)</p>', page)
    found = {name: _table(folder, name, ["csv"]) for name in ("summary", "verdicts", "comparisons", "sample_sizes")}
    found["references"] = _table(folder, "references", ["parquet"])
    kept: dict[str, Any] = {name: rows for name, rows in found.items() if rows is not None and "case" in rows}
    if not ("summary" in kept and kept["summary"].get("failed", pd.Series()).any()):  # the rows give the rest of it
        kept.pop("summary", None)
    remark = _REMARK.format("Each curve is judged alone")
    if (verdicts := kept.get("verdicts")) is not None:
        verdicts = verdicts.assign(**{k: v for k, v in _LATER_VERDICT_COLUMNS.items() if k not in verdicts})
        kept["verdicts"] = verdicts.assign(**verdicts[_TEXTS].astype(object).fillna(""))
        remark = MinorNotice(_REMARK.format("The verdicts and the figures are as it gave them"))
    return Notes(
        manifest.name,
        collected.stamp,
        records,
        notices=as_sentences([*notices, remark]),
        findings=as_sentences(_found("<p>(.*?)</p>", "".join(re.findall('<div class="answer">.*?</div>', page, re.S)))),
        exhibits=list(_exhibits(folder, page)),
        tables={name: rows.astype(object).where(rows.notna(), None).to_dict("list") for name, rows in kept.items()},
        is_partial=any(re.match(r"\d+ of \d+ tasks (failed|have not run)", notice) for notice in notices),
    )


def _exhibits(folder: Path, page: str) -> Iterator[Exhibit]:
    pattern = r'<img alt="([^"]*)" width="(\d+)"[^>]*>\s*<figcaption>(.*?) <code>figures/([^<]*)\.(pdf|gif)</code>'
    details = page.find("<h2>Details</h2>")
    for found in re.finditer(pattern, page, re.DOTALL):
        title, width, caption, name, kind = map(html.unescape, found.groups())
        files = [f"figures/{name}.{suffix}" for suffix in {"pdf": ["png", "pdf"], "gif": ["gif"]}[kind]]
        yield Exhibit(name, title, caption, files, 0 <= details < found.start(), int(width))
    for name in _text(folder / ".drawn").splitlines():
        if name.startswith("tables/"):
            yield Exhibit(Path(name).stem, Path(name).stem.replace("_", " ").capitalize(), "", [name])
