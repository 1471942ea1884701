"""Samples as counts beside samples as points: python benchmarks/counts.py

AdaBoost on stumps for `triangle`, one thread, sampling included and compile time left out. Each figure is the least
of three runs, in a fresh process so that its memory is its own.
"""

import json
import subprocess
import sys

FIT = """
import json, resource, sys, time
from threadpoolctl import threadpool_limits
from simulate import methods
from simulate.distributions import Triangle
from simulate.samples.parts import Parts
from simulate.samples import Sampling
from simulate.design.trial import Trial

name, kind, n, rounds, repeats = json.loads(sys.argv[1])
method = getattr(methods, name)()
parts = Parts(Triangle(), method, method.default_learner, method.default_loss)
Trial(parts, 0, 100, 0, 10, sampling=Sampling(kind))
times = []
with threadpool_limits(1):
    for replicate in range(repeats):
        start = time.perf_counter()
        Trial(parts, 0, n, replicate, rounds, sampling=Sampling(kind))
        times.append(time.perf_counter() - start)
unit = 2**20 if sys.platform == "darwin" else 2**10
print(json.dumps([min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit]))
"""
WORK = [
    ("AdaBoost", 10**6, 31_623, True),
    ("AdaBoost", 10**7, 3_163, True),
    ("AdaBoost", 10**8, 10**4, False),
    ("AdaBoost", 10**9, 31_623, False),
    ("LogitBoost", 10**8, 10**4, False),
]


def measured(*arguments: object) -> list[float]:
    """Seconds and peak MB."""
    return json.loads(subprocess.check_output([sys.executable, "-c", FIT, json.dumps(arguments)]))


if __name__ == "__main__":
    print("| method | n | t | as counts | as points, one run |\n|---|---|---|---|---|")
    for name, n, rounds, has_points in WORK:
        seconds, memory = measured(name, "counts", n, rounds, 3)
        slow = measured(name, "points", n, rounds, 1)[0] if has_points else None
        points = f"{slow:.1f} s ({slow / seconds:.0f}×)" if slow else ""
        print(f"| {name} | {n:,} | {rounds:,} | {seconds:.2f} s, {memory:.0f} MB | {points} |", flush=True)
