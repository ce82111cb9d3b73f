"""Timing commands, and printing what was found as Markdown."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict


class Timings:
    def __init__(self):
        self.seconds = defaultdict(list)
        self.megabytes = defaultdict(float)

    def run(self, label, world, *argv, env=None):
        """Time a command, which must succeed, and return its output. With no label it only warms the caches."""
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                [str(word) for word in argv],
                cwd=world.root,
                env={**world.env, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            said = output.read()
        assert process.returncode == 0, f"{argv}: {said}"
        if label:
            self.seconds[label].append(elapsed)
            self.megabytes[label] = max(self.megabytes[label], usage.ru_maxrss / 1024)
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
