"""What a report is made of, and what it is told beside the evidence."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from simulate.core.arguments import checks_types
from simulate.core.errors import require
from simulate.core.typed import locate
from simulate.store.manifest import Exhibit, Provenance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simulate.report.animation import Film
    from simulate.report.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Context:
    """What the page says about the run, beside the results."""

    title: str
    provenance: Provenance
    notices: Sequence[str] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    source: str | None = None
    """The file that was analysed."""
    stamp: str | None = None
    """A hash of the manifest and of the rows that a study's evidence comes from."""
    labels: Sequence[str] = ()
    is_private: bool = False
    """As for `Manifest`."""
    earlier: Sequence[str] = ()
    """The link to each earlier report in the folder."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """By case, its parts with their parameters, in words."""


@dataclass(frozen=True)
class Kept:
    """The sentences, figures and tables that a live study left in a folder, and that only it could make again."""

    folder: Path = field(repr=False)
    findings: Sequence[str]
    listed: Sequence[Exhibit]

    @property
    def exhibits(self) -> list[Exhibit]:
        """Those that are still there."""
        return [own for own in self.listed if all((self.folder / name).is_file() for name in own.files)]

    def notices(self) -> Iterator[str]:
        if gone := [own.files[-1] for own in self.listed if own not in self.exhibits]:
            yield f"No longer in the folder: {', '.join(gone)}. Its study can draw those again."


@dataclass(frozen=True, eq=False)
class Extras:
    """A study's own findings, as a function or its dotted name, and whether the standard figures follow them."""

    findings: "Callable[[Evidence], Iterable[Item]] | str | None" = None
    standard_figures: bool = True
    kept: Kept | None = None
    """What stands in for the findings, where there is no live study."""

    def function(self) -> "Callable[[Evidence], Iterable[Item]]":
        """A dotted name is imported late, since its module imports matplotlib."""
        if kept := self.kept:
            return lambda _: map(Finding, kept.findings)
        if isinstance(self.findings, str):
            found = locate(self.findings, "findings")
        else:
            found = self.findings
        require(found is None or callable(found), "findings", "a function", self.findings)
        return found or (lambda _: ())


@checks_types
@dataclass(frozen=True)
class Finding:
    """A sentence, generated from the numbers, for the top of the report.

    Parameters
    ----------
    text : plain text.
    """

    text: str


@checks_types
@dataclass(frozen=True, eq=False)
class Plot:
    """A figure, saved as figures/<name>.pdf and .png.

    Parameters
    ----------
    name, title, caption : of the file, and for the page.
    figure : any matplotlib figure.
    folded : whether the page shows it only among the details.
    """

    name: str
    title: str
    figure: "Figure"
    caption: str
    folded: bool = False

    def __post_init__(self) -> None:
        require(hasattr(self.figure, "savefig"), "figure", "a matplotlib figure", self.figure)


@checks_types
@dataclass(frozen=True, eq=False)
class Chart:
    """A figure that needs no drawing code. It is drawn as `Outcome.plot` would, and saved as a `Plot` is.

    For example, `Chart("errors", "Errors by round", ["risk", "train_error"], options={"x": "t"})`.

    Parameters
    ----------
    name, title : of the file, and for the page.
    quantities : a numeric column, or a list of them.
    caption : what to say before the explanation of the bands and marks.
    rows : your own table, in place of the study's. It has a row for each replicate; or else, for a column NAME that is
        an estimate already, the ends of its interval as NAME_low and NAME_high.
    formulas, options : as for `Outcome.plot`.
    folded : whether the page shows it only among the details.
    """

    name: str
    title: str
    quantities: str | Sequence[str]
    caption: str = ""
    rows: pd.DataFrame | None = None
    formulas: Mapping[Any, Callable[..., float]] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    folded: bool = False

    @property
    def names(self) -> list[str]:
        return [self.quantities] if isinstance(self.quantities, str) else list(self.quantities)


@dataclass(frozen=True, eq=False)
class Movie:
    """An animation, saved as figures/<name>.gif."""

    name: str
    title: str
    animation: "Film"
    caption: str
    folded: bool = False


@checks_types
@dataclass(frozen=True, eq=False)
class Table:
    """A table for the page, saved as tables/<name>.csv.

    Parameters
    ----------
    name, title, caption : of the file, and for the page.
    rows : a DataFrame.
    folded : whether the page shows it only among the details.
    """

    name: str
    title: str
    rows: pd.DataFrame
    caption: str = ""
    folded: bool = False


def file_name(name: object) -> str:
    """A name can hold a case's label, which must not reach outside its folder."""
    return re.sub(r"[^\w.-]+", "_", str(name))


Item: TypeAlias = Finding | Plot | Chart | Table
