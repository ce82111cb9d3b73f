"""Drawing `bosun status`. Every cell is `Text`, so nothing that an agent wrote is read as markup."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ..api import Step
from ..operations.plan import Result
from ..operations.status import urgency
from ..text import age, counted, one_line
from . import output
from .session import Results, Session

_SECONDS_BETWEEN_LOOKS = 2
_WIDTH_OF_A_PIPE = 240
_NARROW = 120
_WIDEST_CELL = 24
_COLOURS = {"working": "green", "idle": "cyan", "waiting": "yellow", "dead": "red", "broken": "red"}
_NEEDS = {
    "dialog": "shows a dialog",
    "escalation": "has left a steer unanswered",
    "broken": "has a broken record",
    "interrupted": "was interrupted",
    "dead": "has died",
    "failed": "has failed",
    "unknown": "cannot be reached",
    "done": "is done",
}


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE
    return console


def show(session: Session, step: Step) -> int:
    results = session.with_progress(step)
    if all(result["failed"] for result in results.values()):
        return session.report(results)
    console = _console()
    for part in _parts(session, results):
        with console.capture() as drawn:
            # A command must stay on one line to be pasted.
            console.print(part, soft_wrap=isinstance(part, Text))
        print(re.sub(r" +$", "", drawn.get(), flags=re.MULTILINE), end="")
    return output.exit_status(results)


def keep_live(session: Session, step: Step) -> int:
    console = _console()
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        while True:
            results = session.run(step)
            if session.given.json:
                session.report(results)
            elif console.is_terminal:
                live.update(Group(*_parts(session, results)), refresh=True)
            else:
                console.print(*_parts(session, results), sep="\n")
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _parts(session: Session, results: Results) -> Iterator[RenderableType]:
    answered = {host: result for host, result in results.items() if not result["failed"]}
    rows = sorted(((host, row) for host in answered for row in answered[host]["tasks"]), key=lambda r: urgency(r[1]))
    if session.given.id:
        for _, row in rows:
            yield from _detail(row)
    elif rows:
        yield _table(rows, with_host=len(results) > 1)
    if needy := [(host, row) for host, row in rows if row["needs"]]:
        yield Text("\nNeeds you", "bold")
    for host, row in needy:
        why = f"asks: {row['decisions'][0]['note']}" if row["needs"] == "decision" else _NEEDS[row["needs"]]
        yield Text.assemble("  ", (row["id"], "bold"), f" {why}")
        yield Text(f"    {session.command_line(host, row['command'])}", "cyan")
    if rows:
        yield Text()
    for host, result in results.items():
        if result["failed"]:
            yield Text(f"{host}: unknown: {one_line(result['msg'])}", "red")
        else:
            yield Text(f"{host or result['home']}: {result['summary'][-1]}", "dim")


def _table(rows: list[tuple[str, Result]], with_host: bool) -> Table:
    """In a narrow window, names and counts stay whole; the usual branch name is left out, and the last status cut."""
    narrow = _console().width < _NARROW
    table = Table(box=None, pad_edge=False, expand=True)
    for heading in ["HOST"] * with_host + ["TASK", "AGENT"]:
        table.add_column(heading, no_wrap=True)
    for heading in ("BRANCH", "INBOX"):
        table.add_column(heading, max_width=_WIDEST_CELL if narrow else None)
    table.add_column("LAST STATUS", ratio=1, width=_WIDEST_CELL - 5, no_wrap=True)
    for host, row in rows:
        said = row["detail"] if row["agent"] == "broken" else row["last_status"] or row["detail"]
        usual = {**row, "branch": ""} if narrow and row["branch"] == f"fm/{row['id']}" else row
        cells = [Text(row["id"], "bold"), _agent(row), Text(_branch(usual)), Text(_inbox(row)), Text(one_line(said))]
        table.add_row(*[Text(host)] * with_host, *cells)
    return table


def _agent(row: Result) -> Text:
    return Text(row["agent"], _COLOURS.get(row["agent"], ""))


def _branch(row: Result) -> str:
    ahead, changes = row["ahead"], row["uncommitted"]
    return ", ".join(filter(None, (row["branch"], ahead and f"{ahead} ahead", changes and f"{changes} uncommitted")))


def _inbox(row: Result) -> str:
    unread, decisions, awaited = row["unread"], row["decisions"], row["pending_replies"]
    step = "escalated" if row["escalated"] else f"ring {row['attempts']}" if row["attempts"] else ""
    parts = (
        unread and " ".join(filter(None, (f"{len(unread)} unread", age(unread[0]["age"]), step))),
        row["dnd"] and "dnd",
        decisions and counted(len(decisions), "decision"),
        awaited and f"{len(awaited)} awaiting reply",
    )
    return ", ".join(filter(None, parts))


def _detail(row: Result) -> Iterator[RenderableType]:
    fields = {
        "task": [" ".join(filter(None, (row["id"], row["kind"], row["harness"])))],
        "agent": [": ".join(filter(None, (row["agent"], row["detail"])))],
        "terminal": [row["window"]],
        "worktree": [row["worktree"]],
        "branch": [_branch(row)],
        "last status": [row["last_status"]],
        "inbox": [_inbox(row), *(f"{each['record']}, {age(each['age'])} old" for each in row["unread"])],
        "decisions": [f"{each['key']}: {each['note']}" for each in row["decisions"]],
        "awaits reply": [f"{each['corr']}, {age(each['age'])}: {each['note']}" for each in row["pending_replies"]],
        "escalations": row["escalations"],
    }
    for name, lines in fields.items():
        for number, line in enumerate(filter(None, lines)):
            yield Text.assemble((f"{'' if number else name:14}", "bold"), one_line(line))
    if "refusals" in row:
        yield Text.assemble((f"{'teardown':14}", "bold"), "would be refused:" if row["refusals"] else "would go ahead")
        yield from map(Text, output.refusal_lines(row["refusals"]))
