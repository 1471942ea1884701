"""The sizes that budgeted runs of large-n runs reached, as the setting that repeats them on any machine."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import yaml

from simulate.core.columns import CURVE
from simulate.core.spelling import as_override, as_yaml
from simulate.core.terminal import command_line
from simulate.store.manifest import CaseFacts, Provenance


@dataclass(frozen=True)
class Reached:
    """`sizes` has each curve whose large-n runs stopped by the clock, and `curves` all; both by case and schedule."""

    sizes: Mapping[tuple[str, str], list[int]]
    curves: list[tuple[str, str]]

    @classmethod
    def of(cls, far: pd.DataFrame, facts: Mapping[str, CaseFacts]) -> "Reached":
        """From the table `far` as it is stored, in which a budgeted run says what ended it."""
        far = far.reindex(columns=[*CURVE, "n", "ended"])
        groups: list[Any] = list(far[far["ended"] != ""].groupby(CURVE, sort=False)["n"])
        sizes = {curve: sorted(set(map(int, n.dropna()))) for curve, n in groups if not facts[curve[0]].has_far_sizes}
        return cls(sizes, [(case, own.schedule) for case in facts for own in facts[case].curves if own.is_run])

    def value(self, case: str | None = None) -> list[Any]:
        """Of `far_n`, for the study or one case: a plain list if that serves all its curves."""
        curves = [curve for curve in self.curves if case in (None, curve[0])]
        if all(curve in self.sizes and self.sizes[curve] == self.sizes[curves[0]] for curve in curves):
            return self.sizes[curves[0]]
        return [{"case": c, "schedule": s, "n": self.sizes[c, s]} for c, s in curves if (c, s) in self.sizes]

    def spelt(self, *, overrides: bool) -> str:
        """As an override for the command line, or as an argument of `Study`."""
        if overrides:
            return command_line([f"sweep.far_n={as_override(self.value())}"])
        return "far_n=" + json.dumps(self.value(), ensure_ascii=False, separators=(",", ":"))

    def written_into(self, provenance: Provenance) -> Provenance:
        """With the sizes in its command and its config, if it has those."""
        if not (self.sizes and provenance.config):
            return provenance
        config = yaml.safe_load(provenance.config)
        for case in {case for case, _ in self.sizes}:
            config.get("cases", {case: config}).get(case, {}).setdefault("sweep", {})["far_n"] = self.value(case)
        return replace(provenance, command=f"{provenance.command} {self.spelt(overrides=True)}", config=as_yaml(config))
