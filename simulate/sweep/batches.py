"""Tasks in the groups that a worker takes and stores together."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from simulate.design.work import Fit, Task

Batch: TypeAlias = Sequence[Task]
Advance: TypeAlias = Callable[[Batch], None]
"""Is told of each batch that has ended."""


def batched(tasks: Sequence[Task], workers: int) -> list[list[Task]]:
    """In batches of about a second: little to lose in a crash, and at most 2,000 files or so.

    Long tasks come first. Of the others, those that share test points come together.
    """
    total = sum(task.seconds for task in tasks)
    target = max(min(1.0, total / (4 * workers)), total / 2000)

    def place(task: Task) -> tuple[float, ...]:
        if task.seconds < target / 2 and isinstance(task.work, Fit) and task.work.sample.parts.shares_test_points:
            return 0, task.work.sample.parts.stream, task.work.seed, task.replicate
        return (-task.seconds,)

    batches: list[list[Task]] = []
    filled = math.inf
    for task in sorted(tasks, key=place):
        if filled >= target:
            batches.append([])
            filled = 0.0
        batches[-1].append(task)
        filled += task.seconds
    return batches
