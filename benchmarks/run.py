"""Time bosun.crew beside its floors, and beside firstmate. Prints the tables of docs/performance.md. Linux only."""

import argparse
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import interfaces
import scale
from measuring import Timings, table, verdict

GROUPS = {
    "interfaces": interfaces.measure,
    "worktrees": scale.measure_worktrees,
    "history": scale.measure_history,
    "crew": scale.measure_crew,
    "hosts": interfaces.measure_hosts,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--firstmate", type=Path, metavar="CHECKOUT", help="time this checkout of firstmate too")
    parser.add_argument("--project", type=Path, metavar="CLONE", help="time a copy of this repository too")
    options = parser.parse_args()

    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. Medians, with the fastest and the slowest run.")
    timings = Timings()
    verdicts = [row for name in options.only for row in GROUPS[name](timings, options)]
    not_ours = ("play", "host", " add", " remove")
    ours = [size for label, size in timings.megabytes.items() if not any(word in label for word in not_ours)]
    if ours:
        verdicts.append(verdict("the largest process of any local `bosun` command", max(ours), 80, unit=" MB"))
    table(("What", "Found", "Target", ""), verdicts)


if __name__ == "__main__":
    main()
