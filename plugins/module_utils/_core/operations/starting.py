"""Starting an agent in a new terminal. Its record is published only once it runs."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from ..backends.base import TOKEN_KEY, Opening, Presence
from ..errors import CrewError
from ..harnesses import COMMAND_KEY
from ..harnesses.agent import PROCESS_KEY, Agent
from ..harnesses.base import WAITING, Launch
from ..harnesses.handshake import Handshake, not_started
from ..home import ledger
from ..home import record as records
from ..home.layout import Task
from ..home.mate import Mate
from ..home.record import Record
from ..host import files, processes, programs, reaper
from ..inbox.ladder import Ladder
from ..inbox.records import Inbox
from ..text import tail
from .plan import Plan
from .wishes import Wishes

_SECONDS_ASLEEP = 0.01


def brief_of(task: Task, place: Record) -> Path:
    return Mate(place["worktree"]).charter if records.is_secondmate(place) else task.brief


def ledger_of(task: Task) -> Path:
    return Mate(task.home.root).replies if task.home.parent_route else task.status


def start(plan: Plan, wishes: Wishes, place: Record, last: Record | None) -> Record:
    action = f"start {wishes.harness_name} in {wishes.backend_name}"
    record = plan.do(action, _start, plan, wishes, place, last)
    plan.summary = f"{'restarted' if last else 'started'} {wishes.harness_name} in {place['worktree'] or 'a worktree'}"
    return record or {**place, **wishes.record_keys()}


def finish_interrupted(plan: Plan, record: Record | None) -> Record | None:
    """Adopt the agent of a launch that was killed, if it got as far as running; else clear away what it left."""
    task = plan.task
    pending = records.load(task, task.launching)
    if pending is None:
        return None
    if record and record.get("spawn_gen") == pending.get("spawn_gen"):
        plan.quietly(files.remove, task.launching)
        return None
    agent = Agent(task, pending)
    running = processes.table.carrying(f"{programs.TASK_MARKER}={task.marker}", agent.leaders())
    if running and agent.trouble() is None:
        plan.do("record the agent that an interrupted launch started", _publish, plan, pending)
        return pending
    plan.quietly(_abandon, agent)
    return None


def _start(plan: Plan, wishes: Wishes, place: Record, last: Record | None) -> Record:
    task = plan.task
    if last:
        task.remove_temp(last)
    launch = _prepare(task, wishes, place, last)
    agent = None
    try:
        prepared = wishes.harness.prepare(launch)
        with Handshake(launch.temp) as handshake:
            token = os.urandom(16).hex()
            endpoint = wishes.backend.open(Opening(task, launch.directory, handshake.argv, token, place))
            record = {
                **_lasting(place),
                **wishes.record_keys(),
                **endpoint,
                **prepared.keys,
                "endpoint_task_id": task.id,
                "tasktmp": str(launch.temp),
                "spawn_gen": launch.generation,
                TOKEN_KEY: token,
            }
            agent = Agent(task, record)
            process = handshake.await_launcher()
            record[PROCESS_KEY] = f"{process.pid} {process.started}"
            files.write(task.launching, records.render(record))
            agent.endpoint.linger()
            handshake.become(launch.directory, prepared.argv, {**launch.settings.environment, **prepared.environment})
        _confirm(plan, agent, wishes.harness.seconds_to_settle)
        _publish(plan, record)
    except (CrewError, OSError):
        with suppress(CrewError, OSError):
            if agent:
                _abandon(agent)
            reaper.reap(task.marker)
            task.remove_temp({})
        raise
    return record


def _prepare(task: Task, wishes: Wishes, place: Record, last: Record | None) -> Launch:
    task.temp.mkdir(mode=0o700, exist_ok=True)
    if not files.is_private_directory(task.temp):
        raise not_started(f"{task.temp} is not a private directory of yours.")
    Inbox(task.inbox).create()
    ledger_of(task).touch()
    directory, brief, environment = Path(place["worktree"]), brief_of(task, place), wishes.settings.environment
    own = {
        "FM_HOME": str(task.home.root),
        "FM_TASK_ID": task.id,
        "FM_TASK_BRIEF": str(brief),
        "FM_TASK_INBOX": str(task.inbox),
        "FM_TASK_STATUS": str(ledger_of(task)),
        **(Mate(directory).environment(environment) if records.is_secondmate(place) else {}),
    }
    return Launch(
        task=task,
        settings=wishes.settings._replace(environment={**environment, **own}),
        directory=directory,
        project=Path(place["project"]),
        brief=brief,
        ledger=ledger_of(task),
        temp=task.temp,
        generation=f"s{int(time.time())}.{os.urandom(6).hex()}",
        previous=last if wishes.same_harness else None,
    )


def _lasting(record: Record) -> dict[str, str]:
    """The keys that outlive a launch, which is all that we do not know."""
    return {"yolo": "off", **{key: value for key, value in record.items() if not key.startswith("bosun_")}}


def _confirm(plan: Plan, agent: Agent, seconds_to_settle: float) -> None:
    _settle(agent, seconds_to_settle)
    reading = agent.harness.confirm_start() if agent.process() else None
    if reading and agent.process():
        if missing := agent.harness.missing_part():
            raise not_started(f"{missing}.")
        if reading.state == WAITING:
            why = f" ({reading.detail})" if reading.detail else ""
            plan.warnings.append(f"the agent waits for a person{why}; run `bosun attach {plan.id}`")
        plan.facts["waiting"] = reading.state == WAITING
        return
    # The terminal learns of the exit a moment after the process table does.
    processes.wait_until(lambda: agent.endpoint.look()[::2] not in ((Presence.OPEN, None), (Presence.EXITED, None)), 1)
    look = agent.endpoint.look()
    if look.exit_status == 0 and COMMAND_KEY in agent.record:
        plan.warnings.append("the command has already ended, with status 0")
        # Without this line the next spawn would take it for dead, and run it again.
        if not ledger.finished(ledger.read(ledger_of(plan.task))):
            files.append_line(ledger_of(plan.task), "done: the command ended with status 0")
        return
    shown = tail(agent.endpoint.screen(history=50).text) if look.presence in (Presence.OPEN, Presence.EXITED) else ""
    status = "" if look.exit_status is None else f" with status {look.exit_status}"
    raise not_started(f"it ended at once{status}.\n{shown}\n")


def _settle(agent: Agent, timeout: float) -> None:
    """Wait until the program has ended or has gone to sleep, as one does when it waits for input or for work."""
    last_awake = time.monotonic()

    def settled() -> bool:
        nonlocal last_awake
        leader = agent.process()
        if leader is None:
            return True
        if not leader.asleep or not all(p.asleep for p in processes.family([leader.pid], processes.table.all())):
            last_awake = time.monotonic()
        return time.monotonic() - last_awake >= _SECONDS_ASLEEP

    processes.wait_until(settled, timeout, longest_pause=0.004)


def _publish(plan: Plan, record: Record) -> None:
    task = plan.task
    with plan.patiently_locked(task.meta_lock):
        # Another tool may have added keys, such as a pull request's, since the launch began.
        current = _lasting(records.load(task) or {})
        Ladder(Inbox(task.inbox)).start_over()
        files.write(task.meta, records.render({**current, **record}))
    files.remove(task.launching)


def _abandon(agent: Agent) -> None:
    agent.stop()
    agent.close_terminal()
    files.remove(agent.task.launching)
