"""Printing results: what happened to standard output, and warnings and errors to standard error."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from ..operations.plan import Result
from ..text import abridged, one_line, printable

_SECONDS_BEFORE_PROGRESS = 0.5


def exit_status(results: Mapping[str, Result]) -> int:
    return int(min((result.get("exit_status", 1) for result in results.values() if result["failed"]), default=0))


def as_json(results: Mapping[str, Result]) -> str:
    plain = {host: {key: value for key, value in result.items() if key != "ssh"} for host, result in results.items()}
    if len(plain) == 1:
        return json.dumps(*plain.values())
    overall = {key: any(result[key] for result in plain.values()) for key in ("changed", "failed")}
    return json.dumps({**overall, "hosts": plain})


def report(results: Mapping[str, Result], wants_json: bool, check: bool = False) -> int:
    # A teardown run from the task's own terminal has nowhere left to print.
    with suppress(OSError):
        if wants_json:
            print(as_json(results), flush=True)
        for host, result in () if wants_json else results.items():
            _in_words(result, f"{host}: " if len(results) > 1 else "", check)
    return exit_status(results)


def _in_words(result: Result, prefix: str, check: bool) -> None:
    failures = [row for row in result.get("tasks", ()) if row["failed"]]
    if check:
        lines = [action.replace(": ", ": would ", 1) for action in result.get("actions", ())]
        lines = lines or ([] if result["failed"] else ["nothing would change"])
    else:
        failed = tuple(f"{row['id']}: " for row in failures)
        lines = [line for line in result.get("summary", ()) if not line.startswith(failed)]
    for line in lines:
        print(f"{prefix}{line}", flush=True)
    for warning in result.get("warnings", ()):
        complain(f"{prefix}warning: {warning}")
    for row in failures:
        complain(f"{prefix}{row['id']}: {_explained(row)}")
    if result["failed"] and not failures:
        complain(f"{prefix or 'bosun: '}{_explained(result)}")
    if "retry" in result:
        complain(in_doubt(result["retry"], result["may_be_typed"]))


def in_doubt(retry: str, may_be_typed: bool) -> str:
    if may_be_typed:
        return f"It may have been typed as a command, and this would type it again; see `bosun peek` first:\n  {retry}"
    return f"It may have been delivered. This delivers it once, whether or not it was:\n  {retry}"


def _explained(failure: Result) -> str:
    return "\n".join(["refused", *refusal_lines(failure["refusals"])]) if "refused" in failure else failure["msg"]


def refusal_lines(refusals: list[Result]) -> Iterator[str]:
    for refusal in refusals:
        yield f"  {refusal['found']} ({refusal['reason']})"
        if refusal["items"]:
            yield f"    {abridged([*map(one_line, refusal['items'])], 20)}"
        yield f"    {refusal['hint']}"


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def progress(label: str, wanted: bool) -> Iterator[None]:
    """Show that long work goes on. Quick work ends before rich is even loaded."""
    if not (wanted and sys.stderr.isatty()):
        yield
        return
    done = threading.Event()

    def show() -> None:
        if not done.wait(_SECONDS_BEFORE_PROGRESS):
            from rich.console import Console
            from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

            columns = (SpinnerColumn(), label, TimeElapsedColumn())
            with suppress(OSError), Progress(*columns, console=Console(stderr=True), transient=True) as spinner:
                spinner.add_task(label, total=None)
                done.wait()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
