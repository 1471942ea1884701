"""Tables in, tables out: summaries, rates and verdicts."""

from simulate.analysis.rule import Judgement, judge

__all__ = ["Judgement", "judge"]
