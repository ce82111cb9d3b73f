"""Timing commands, and printing what was found as Markdown."""

import statistics
import sys
from collections import defaultdict

# A child's peak memory starts from its parent's, so the parent must be small.
_STOPWATCH = r"""
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\0", status, time.perf_counter() - started, usage.ru_maxrss)
"""


class Timings:
    def __init__(self):
        self.seconds = defaultdict(list)
        self.megabytes = defaultdict(float)

    def run(self, label, world, *argv):
        """Time a command, which must succeed, and return its output. With no label it only warms the caches."""
        done = world.run(sys.executable, "-I", "-S", "-c", _STOPWATCH, *argv, check=False)
        said, _, figures = done.stdout.rpartition("\0")
        status, elapsed, kilobytes = map(float, figures.split())
        assert status == 0, f"{argv}: {said}{done.stderr}"
        if label:
            self.seconds[label].append(elapsed)
            self.megabytes[label] = max(self.megabytes[label], kilobytes / 1024)
        return said

    def __getitem__(self, label):
        return statistics.median(self.seconds[label])

    def __contains__(self, label):
        return bool(self.seconds.get(label))

    def shown(self, label):
        samples = self.seconds[label]
        return f"{self[label] * 1000:,.0f} ({min(samples) * 1000:,.0f} to {max(samples) * 1000:,.0f})"


def table(headings, rows):
    print()
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def verdict(what, found, target, at_least=False, unit="x"):
    met = found >= target if at_least else found <= target
    return (
        what,
        f"{found:.2f}{unit}",
        f"{'at least' if at_least else 'at most'} {target}{unit}",
        "met" if met else "missed",
    )
