"""From tables of results to summaries, verdicts and comparisons.

Everything here reads DataFrames and the facts that a folder stores, and never a live case, so it gives the same answer
for a run, a loaded folder and a user's own table. For each curve, `reading` finds an interval for the limit from its
means and from any computed limit, and `rule` turns that interval into a `Verdict`. `compare` and `ranking` set curves
against one another, and `factors` says which columns tell them apart.
"""

from simulate.analysis.rule import Judgement, judge

__all__ = ["Judgement", "judge"]
