"""What a folder says of itself in format 2: the manifest of each study, and the notes on each report.

A part of the store knows its rows only by key. A manifest is a study's plan as plain data: whose each key is, and
the facts that its verdicts need. With it, rows can be labelled and judged where none of the study's code exists.
*Notes* keep what can be made only from the live study once its rows are in, such as its own findings.

These classes are the format. A field may be added with a default, and anything else needs a migration.
"""

import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from simulate.core.identity import digest
from simulate.core.paths import published
from simulate.core.words import Command, MinorNotice

FIT = "Fit"
"""The `kind` of work that is no job."""

_STORED_AS = {"requests": "wants", "limit_methods": "instruments", "manifest": "outline"}
"""The fields that the files spell in another way."""

Sentence: TypeAlias = tuple[Literal["plain", "aside", "command"], str]
_SENTENCES: dict[Any, type[str]] = {"plain": str, "aside": MinorNotice, "command": Command}


def _as_json(document: Any) -> dict[str, Any]:
    return dataclasses.asdict(document, dict_factory=lambda fields: {_STORED_AS.get(k, k): v for k, v in fields})


def as_sentences(texts: Iterable[str]) -> list[Sentence]:
    kinds = {kind: name for name, kind in _SENTENCES.items()}
    return [(kinds.get(type(text), "plain"), str(text)) for text in texts]


def as_texts(sentences: Iterable[Sentence]) -> list[str]:
    return [_SENTENCES[kind](text) for kind, text in sentences]


@dataclass(frozen=True)
class StoredRequest:
    """The rows under one key, for the replicates below a count.

    Attributes
    ----------
    work, kind : the key of the fit or the job that gives them; and `FIT`, or the name of the job's class.
    place : for a fit, the columns that place them in their case: schedule, alpha, n, t and sampling.
    rounds : how far the fit must run for them.
    is_optional : whether the study is whole even if they fail.
    """

    key: str
    table: str
    replicates: int
    work: str
    kind: str
    place: dict[str, Any] = field(default_factory=dict)
    rounds: int = 0
    is_optional: bool = False


@dataclass(frozen=True)
class LossFacts:
    """A built-in loss by its class and `parameters`, and any other by a `table`. Equal losses have one `identity`.

    A loss of several classes has nothing but that.
    """

    identity: str
    built_in: str | None = None
    parameters: dict[str, float] = field(default_factory=dict)
    table: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class MetricFacts:
    """Two curves can be compared in a metric if they agree in its `unit`. One that `is_signed` can be negative."""

    label: str
    unit: str
    is_signed: bool = False
    cost: float | None = None
    use: str | None = None
    needs_probability: bool = True


@dataclass(frozen=True)
class CurveFacts:
    """One schedule of a case.

    Attributes
    ----------
    is_run : whether any of its points is run.
    capacity : how the capacity of its models depends on n, as the name of a `CapacityGrowth`.
    claim, theory : what theory says of it, as a `Claim` and in words.
    no_limit : why it has no computed limit.
    limit_methods : for each limit method that it gets, what is needed to read that one's rows.
    neighbour_limit : the excess risk of the nearest neighbour at n = ∞, for a curve that should tend to it.
    """

    schedule: str
    alpha: float | None = None
    rounds: int | None = None
    is_run: bool = True
    capacity: str = "UNKNOWN"
    claim: str | None = None
    theory: str | None = None
    no_limit: str = ""
    limit_methods: Annotated[dict[str, dict[str, Any]], Field(validation_alias="instruments")] = field(
        default_factory=dict
    )
    neighbour_limit: float | None = None


@dataclass(frozen=True)
class CaseFacts:
    """What verdicts and figures need to know of a case.

    Attributes
    ----------
    title, sample, looks, as_given : as for `Case`.
    bayes_risks, dimensions : of the distribution that judges, at each n.
    constant : the excess risk of the best constant rule.
    metrics : by column.
    has_approximation_error : whether the least φ-risk in the span is one: the class is not dense, and there is one
        distribution.
    has_far_sizes : whether the sizes of its large-n runs were given.
    hypercube : the parameters of its distribution, if that knows the least excess that any method can have.
    stream : cases that agree in this are on one distribution, whatever their seeds.
    lacks : the grid's keys that do not apply to it, if its columns list those too.
    optimal_phi_risks : R_φ* at each n, if it has a loss.
    is_coupled : whether the samples of a replicate are nested.
    training_rule : the excess risk of the training distribution's Bayes rule, where another distribution judges it.
    """

    title: str
    sample: str
    curves: list[CurveFacts]
    looks: int = 1
    bayes_risks: dict[int, float] = field(default_factory=dict)
    dimensions: dict[int, int] = field(default_factory=dict)
    constant: float | None = None
    loss: LossFacts | None = None
    metrics: dict[str, MetricFacts] = field(default_factory=dict)
    has_approximation_error: bool = False
    has_far_sizes: bool = False
    hypercube: dict[str, Any] | None = None
    as_given: list[str] = field(default_factory=list)
    stream: str = ""
    lacks: list[str] = field(default_factory=list)
    optimal_phi_risks: dict[int, float] = field(default_factory=dict)
    is_coupled: bool = False
    training_rule: float = 0.0

    def curve(self, schedule: object) -> CurveFacts:
        return next(curve for curve in self.curves if curve.schedule == schedule)


@dataclass(frozen=True)
class Entry:
    """A case, or a job that belongs to none.

    Attributes
    ----------
    columns : what says in a table whose its rows are; nothing for such a job.
    lineage : a hash of its parts and its seed by name and parameters, which no edit of code and no upgrade changes.
    ingredients : a hash for each piece of code, and each library, that its keys depend on.
    revision : of the numerics.
    is_private : whether its work can see a user's table. None in a folder that did not say.
    parameters : its seed, and its parts with their parameters in words.
    """

    columns: dict[str, Any]
    requests: Annotated[list[StoredRequest], Field(validation_alias="wants")]
    revision: int
    lineage: str | None = None
    ingredients: dict[str, str] = field(default_factory=dict)
    facts: CaseFacts | None = None
    is_private: bool | None = None
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return str(self.columns.get("case", ""))

    @property
    def name(self) -> str:
        """For a sentence."""
        return self.label or self.requests[0].table


@dataclass(frozen=True)
class Provenance:
    """How a study was run. `replay` repeats one task, with {} for its name."""

    command: str = ""
    replay: str = ""
    config: str = ""
    platform: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    user_code: dict[str, str] = field(default_factory=dict)

    def published(self, labels: Collection[str] = ()) -> "Provenance":
        """With its paths cut."""
        names = ("command", "replay", "config")
        texts: dict[str, Any] = {name: published(getattr(self, name), labels) for name in names}
        return dataclasses.replace(self, **texts)


@dataclass(frozen=True)
class Manifest:
    """A study. `questions` has the arguments `baseline`, `target` and `figures` of `Study`."""

    title: str
    entries: list[Entry]
    questions: dict[str, Any] = field(default_factory=dict)
    standard_figures: bool = True
    has_findings: bool = False
    notices: list[Sentence] = field(default_factory=list)
    provenance: Provenance = field(default_factory=Provenance)

    @cached_property
    def name(self) -> str:
        """A hash of all but the provenance: one study may be spelt in many ways, and run in many places."""
        return digest(repr(dataclasses.replace(self, provenance=Provenance())))[:16]

    @property
    def is_private(self) -> bool:
        return any(entry.is_private for entry in self.entries)

    @property
    def labels(self) -> set[str]:
        """All that the user has given as a name. It is never taken for a path."""
        shown = (self.questions.get("figures") or {}).get("labels") or {}
        columns = [value for entry in self.entries for value in entry.columns.values()]
        return {text for text in (self.title, *shown.values(), *columns) if isinstance(text, str)}

    def written(self) -> dict[str, Any]:
        return _as_json(dataclasses.replace(self, provenance=self.provenance.published(self.labels)))


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table of a report, by its `files`. The first is the one that the page shows."""

    name: str
    title: str
    caption: str
    files: list[str]
    folded: bool = False
    width: int = 760


@dataclass(frozen=True)
class Advice:
    """What to run next for one curve, and its expected CPU time."""

    case: str
    schedule: str
    words: str
    seconds: float


@dataclass(frozen=True)
class Notes:
    """What a report took from the live study. It holds for one manifest and one state of its rows.

    Attributes
    ----------
    manifest, rows : the name of the one, and the stamp of the other.
    records, parts : how many records the whole store held, and in which files. It loses none, unless files are lost.
    findings, exhibits : the study's own sentences, and the figures and tables that cannot be drawn from rows alone.
    is_standard : whether the standard report took the place of the study's own.
    tables, is_partial : for a folder whose facts were never stored, the tables that rest on those, column by column;
        and whether its study had tasks left.
    """

    manifest: Annotated[str, Field(validation_alias="outline")]
    rows: str
    records: int = 0
    advice: list[Advice] = field(default_factory=list)
    notices: list[Sentence] = field(default_factory=list)
    findings: list[Sentence] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    is_standard: bool = False
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    is_partial: bool = False
    parts: list[str] = field(default_factory=list)

    @cached_property
    def name(self) -> str:
        return digest(repr(self))[:16]

    def written(self) -> dict[str, Any]:
        return _as_json(self)
