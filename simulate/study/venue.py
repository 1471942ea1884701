"""Where a study runs."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simulate.core.errors import require
from simulate.design.plan import Shard
from simulate.sweep.executors import Executor, Local


@dataclass(frozen=True)
class Invocation:
    """The command line that gave a study, and its resolved config."""

    experiment: str
    arguments: Sequence[str]
    yaml: str

    def command(self, verb: str = "") -> str:
        return shlex.join(["python", "-m", "simulate", *filter(None, [verb]), *self.arguments])


@dataclass(frozen=True)
class Venue:
    """The arguments of `Study` that change no number."""

    executor: Executor
    output_dir: Path | None = None
    shard: Shard | None = None
    verify: bool = True
    invocation: Invocation | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.executor, Executor), "executor", "Local(), Serial(), Dask() or Slurm()", self.executor)

    @classmethod
    def on(cls, executor: Executor | None, **others: Any) -> "Venue":
        """By default this machine's cores."""
        return cls(Local() if executor is None else executor, **others)

    def into(self, output_dir: str | Path | None) -> "Venue":
        """With that folder, if one is given."""
        if output_dir is None:
            return self
        return replace(self, output_dir=Path(output_dir).expanduser())

    def command(self, verb: str = "") -> str:
        """How to run, or to report on, the study again."""
        if self.invocation is not None:
            return self.invocation.command(verb)
        folder = "" if self.output_dir is None else repr(str(self.output_dir))
        return f"study.report({folder})" if verb else f"study.run({folder})"

    @property
    def replay(self) -> str:
        """How to repeat one task, with {} for its name."""
        if self.invocation is None:
            return "to debug task {}, run the study with executor=Serial()"
        return self.command("replay") + " task={}"
