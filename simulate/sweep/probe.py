"""An estimate of CPU time from a short timed run."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from simulate.core.clock import timing, working_time
from simulate.core.seeds import globals_kept
from simulate.design.work import Fit, Task
from simulate.sweep.task import records_of

BUDGET = 4.0


def _timed(task: Task) -> float:
    start = working_time()
    records_of(task, {})
    return working_time() - start


def cpu_seconds(tasks: Sequence[Task]) -> float:
    """Time one task of each size, from the smallest, while a few seconds last; scale the rest from the last one.

    Nothing is stored. Jobs, and fits of which even the smallest is long, keep their rough estimates.
    """
    counts = Counter((task.work, task.requests) for task in tasks)
    kinds = defaultdict(list)
    for task in {(task.work, task.requests): task for task in tasks}.values():
        kinds[(task.work.sample.parts, task.work.sample.name) if isinstance(task.work, Fit) else None].append(task)
    total = sum(task.seconds * counts[task.work, task.requests] for task in kinds.pop(None, []))
    with threadpool_limits(1), globals_kept(), timing():
        for group in kinds.values():
            group.sort(key=lambda task: task.seconds)
            left, ratio = max(BUDGET / len(kinds), 0.3), 1.0
            if group[0].seconds < left:
                _timed(group[0])  # warms the caches
            for task in group:
                seconds = ratio * task.seconds
                if seconds < left:
                    seconds = _timed(task)
                    left, ratio = left - seconds, max(seconds, math.ulp(1)) / task.seconds
                total += seconds * counts[task.work, task.requests]
    return total
