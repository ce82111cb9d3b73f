"""The command's verbs and flags. Only the chosen verb's parser is built, since a send must start quickly."""

from __future__ import annotations

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from .. import backends, harnesses
from ..backends.base import KEYS
from ..errors import CrewError, UsageError
from ..home import brief
from ..home.layout import Home

_WITH_A_VALUE = ("--home", "--host", "-i", "--inventory")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError("usage", f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")

    def task(self, name: str = "id", nargs: str | None = None) -> None:
        action = self.add_argument(name, metavar="ID", nargs=nargs, help="a task's id")
        action.completer = _task_ids  # type: ignore[attr-defined]

    def flag(self, name: str, description: str) -> None:
        self.add_argument(name, action="store_true", default=None, help=description)

    def choice(self, name: str, choices: Sequence[str], description: str) -> None:
        self.add_argument(name, choices=choices, help=description)

    def pace(self) -> None:
        self.add_argument("--grace", type=float, metavar="SECONDS", help="between rings for an unread steer (90)")
        self.add_argument("--attempts", type=int, metavar="N", help="rings before a person is woken (3)")

    def watcher(self) -> None:
        self.add_argument("--no-watch", dest="watch", action="store_false", help="do not start the home's watcher")
        self.pace()

    def agent(self) -> None:
        which = self.add_mutually_exclusive_group()
        which.add_argument("--harness", choices=harnesses.NAMES, help="the agent program (config/crew-harness)")
        which.add_argument("--command", metavar="CMD", help="any command line, in place of a harness")
        self.add_argument("--model", help="passed to the harness")
        self.add_argument("--effort", help="passed to the harness")
        self.add_argument("--env", action="append", metavar="NAME[=VALUE]", help="a bare name passes on your own value")
        self.add_argument("--bypass-permissions", action=BooleanOptionalAction, help="turn the agent's checks off")
        self.watcher()

    def text_or_file(self, name: str, description: str) -> None:
        either = self.add_mutually_exclusive_group()
        either.add_argument(f"--{name}", metavar="TEXT", help=description)
        either.add_argument(f"--{name}-file", metavar="FILE", help="the same, from a file here; - is standard input")


def _task_ids(parsed_args: Namespace, **_: Any) -> list[str]:
    try:
        return Home.named(parsed_args.home).task_ids()
    except (CrewError, OSError):
        return []


def _spawn(parser: _Parser) -> None:
    from ..worktrees import providers

    parser.task("ids", "+")
    parser.add_argument("--project", metavar="PATH|NAME|URL", help="a clone, a name under projects/, or a URL")
    parser.text_or_file("brief", "the agent's instructions")
    parser.choice("--kind", brief.KINDS, "a ship delivers commits, a scout a report (ship)")
    parser.choice("--mode", brief.MODES, "how a ship delivers (local-only)")
    parser.add_argument("--base", metavar="REF", help="where to start (the remote's default branch)")
    parser.choice("--provider", providers.NAMES, "what makes the worktree")
    parser.choice("--backend", backends.NAMES, "the terminal (tmux); the others were checked against their docs only")
    parser.add_argument("--no-fetch", dest="fetch", action="store_false", help="start from what was last fetched")
    parser.add_argument("--timeout", type=int, metavar="SECONDS", help="for the provider to make the worktree (60)")
    parser.agent()


def _send(parser: _Parser) -> None:
    parser.task()
    parser.add_argument("text", metavar="TEXT", nargs="?", help="the message; a harness's own /command is typed")
    parser.add_argument("--file", help="send this file's bytes; - is standard input")
    parser.choice("--key", KEYS, "press a key instead")
    parser.add_argument("--message-id", metavar="M", help="sending the same id again delivers nothing more")
    parser.add_argument(
        "--resolve-key", dest="resolve_keys", action="append", metavar="K", help="a decision it answers"
    )
    parser.flag("--wait", "return when the agent has acknowledged it")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="the longest to wait (600)")
    parser.watcher()


def _ring(parser: _Parser) -> None:
    parser.task("ids", "*")
    parser.flag("--force", "ring for unread steers even if no ring is due")
    parser.watcher()


def _watch(parser: _Parser) -> None:
    parser.flag("--once", "run one pass, and report")
    parser.pace()


def _status(parser: _Parser) -> None:
    parser.task(nargs="?")
    parser.flag("--watch", "keep it live")


def _wakes(parser: _Parser) -> None:
    parser.flag("--clear", "empty the queue")


def _peek(parser: _Parser) -> None:
    parser.task()
    parser.add_argument("--lines", type=int, metavar="N", help="also this many lines that have scrolled off")


def _relaunch(parser: _Parser) -> None:
    parser.task("ids", "+")
    parser.agent()


def _teardown(parser: _Parser) -> None:
    parser.task("ids", "+")
    parser.flag("--force", "go on despite unlanded work, which is salvaged")
    parser.add_argument("--rebuildable", action="append", metavar="PATTERN", help="an ignored directory not to keep")


def _restore(parser: _Parser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="a task that was torn down")
    parser.add_argument("--salvage", metavar="NAME", help="one that `bosun purge` lists (the newest)")


def _purge(parser: _Parser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help="delete the salvage of these tasks")
    parser.add_argument("--older-than", metavar="AGE", help="delete what is older than this, such as 12h or 30d")
    parser.add_argument("--salvage", metavar="NAME", help="of a task's salvages, only this one")


def _dnd(parser: _Parser) -> None:
    parser.task()
    parser.add_argument("state", choices=("on", "off"))


def _secondmate(parser: _Parser) -> None:
    parser.task()
    parser.add_argument("--path", metavar="DIR", help="its home: here, or on --host. --home is the parent's, here")
    parser.add_argument("--project", dest="projects", action="append", metavar="PATH|NAME|URL", help="one to clone")
    parser.text_or_file("charter", "what it is in charge of")
    parser.add_argument("--summary", help="a few words for the registry")
    parser.add_argument("--scope", help="what work belongs with it, for the registry")
    parser.choice("--backend", backends.NAMES, "its terminal (tmux)")
    parser.agent()


def _completion(parser: _Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


class Verb(NamedTuple):
    purpose: str
    example: str
    define: Callable[[_Parser], None]
    changes: bool = True


VERBS = {
    "spawn": Verb(
        "give a task a worktree, a terminal and an agent",
        "bosun spawn fix-login --project ~/src/app --harness claude --brief 'Fix the login test.'",
        _spawn,
    ),
    "send": Verb("steer an agent, or type at it", "bosun send fix-login 'Add a test for it too.' --wait", _send),
    "status": Verb("show who needs you, or one task in detail", "bosun status --watch", _status, False),
    "peek": Verb("print an agent's screen", "bosun peek fix-login --lines 200", _peek, False),
    "attach": Verb("go to an agent's terminal", "bosun attach fix-login", _Parser.task, False),
    "relaunch": Verb("restart an agent in its worktree as it stands", "bosun relaunch fix-login", _relaunch),
    "teardown": Verb("end tasks whose work has landed", "bosun teardown fix-login", _teardown),
    "restore": Verb("undo a teardown", "bosun restore fix-login && bosun relaunch fix-login", _restore),
    "purge": Verb("list salvage, or delete what you name", "bosun purge --older-than 30d", _purge),
    "dnd": Verb("hold a task's doorbells while you work in its terminal", "bosun dnd fix-login on", _dnd),
    "ring": Verb("ring the doorbells that are due", "bosun ring fix-login --force", _ring),
    "watch": Verb("ring and escalate until stopped, or until no task is left", "bosun watch --grace 30", _watch),
    "wakes": Verb("list or clear what was escalated", "bosun wakes --clear", _wakes),
    "secondmate": Verb(
        "provision an agent with a home and a crew of its own",
        "bosun secondmate docs --host build1 --path '~/docs-crew' --project app --harness claude",
        _secondmate,
    ),
    "doctor": Verb("check that a host can run a crew", "bosun doctor --host build1", lambda parser: None, False),
    "completion": Verb("print shell completion", 'eval "$(bosun completion bash)"', _completion, False),
}


def _described(name: str) -> dict[str, Any]:
    verb = VERBS[name]
    return {
        "prog": f"bosun {name}",
        "description": f"{verb.purpose[0].upper()}{verb.purpose[1:]}.",
        "epilog": f"example:\n  {verb.example}",
        "allow_abbrev": False,
        # Given a width, argparse does not load the modules that would measure the terminal.
        "formatter_class": lambda prog: RawDescriptionHelpFormatter(prog, max_help_position=34, width=100),
    }


def _define(parser: _Parser, name: str) -> _Parser:
    VERBS[name].define(parser)
    common = parser.add_argument_group("common options")
    common.add_argument("--home", metavar="DIR", help="the crew's home (FM_HOME)")
    common.add_argument("--host", metavar="NAME", help="work on this host, over ssh")
    common.add_argument("-i", "--inventory", help="an Ansible inventory")
    common.add_argument("--json", action="store_true", help="print the result, or the error, as JSON")
    if VERBS[name].changes:
        common.add_argument("--check", action="store_true", help="say what would happen, and change nothing")
    parser.set_defaults(verb=name, check=False)
    return parser


def _whole() -> _Parser:
    parser = _Parser(
        prog="bosun",
        description="Run a crew of coding agents, each in its own git worktree and terminal.",
        epilog="Exit status: 0 done or nothing to do, 1 failed, 2 wrong usage, 3 refused by a guard.",
        allow_abbrev=False,
    )
    choices = parser.add_subparsers(metavar="VERB", required=True)
    for name, verb in VERBS.items():
        _define(choices.add_parser(name, help=verb.purpose, **_described(name)), name)
    return parser


def parse(words: list[str]) -> Namespace:
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(_whole())
    before = ["", *words]
    places = (at for at, word in enumerate(words) if not word.startswith("-") and before[at] not in _WITH_A_VALUE)
    at = next(places, None)
    if at is None or words[at] not in VERBS:
        return _whole().parse_args(words or ["--help"])
    parser, rest = _define(_Parser(**_described(words[at])), words[at]), words[:at] + words[at + 1 :]
    # Intermixed parsing, which allows a flag between an id and its text, does not honour `--`. No argument can hold a
    # NUL, so one is put before each word that must not be taken for a flag.
    end = rest.index("--") if "--" in rest else len(rest)
    return _unmasked(parser.parse_intermixed_args([*rest[:end], *(f"\0{word}" for word in rest[end + 1 :])]))


def _unmasked(given: Namespace) -> Namespace:
    def unmask(value: object) -> object:
        if isinstance(value, list):
            return [*map(unmask, value)]
        return value.removeprefix("\0") if isinstance(value, str) else value

    return Namespace(**{name: unmask(value) for name, value in vars(given).items()})
