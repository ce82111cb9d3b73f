"""Draw docs/status.svg: `bosun status` as it looks on a scratch crew of shell agents."""

import re
import sys
from contextlib import closing
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.text import Text

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from support.world import BOSUN, World, eventually  # noqa: E402

WIDTH = 124
SAY = 'echo "$1" >> "$FM_TASK_STATUS"'
COMMIT = "echo $$ >> work; git add work; git commit -qm Work"
BRIEFS = {
    "fix-login": f"{COMMIT}; {COMMIT}; touch a b; say 'working: adding the expired-token test'; sleep 600",
    "search": f"{COMMIT}; say 'needs-decision [key=db]: Postgres or SQLite?'",
    "upgrade": f"{COMMIT}; {COMMIT}; {COMMIT}; say 'done: all tests pass'",
    "flaky-ci": "say 'working: reproducing it'; sleep 600",
    "docs": "say 'paused: waiting for search'",
}

with closing(World()) as world:
    world.program("say", SAY)
    for task, brief in BRIEFS.items():
        world.spawn(task, "--brief", brief, watch=True)
        eventually((world.home / "state" / f"{task}.status").read_text)
    world.send("flaky-ci", "true")
    shown = world.run(BOSUN, "status", env={"FORCE_COLOR": "1", "COLUMNS": str(WIDTH)}).stdout

console = Console(record=True, width=WIDTH, file=StringIO())
console.print(Text.from_ansi(shown.replace(str(world.home), "~/crew").rstrip()))
# The picture must load no font from elsewhere.
picture = re.sub(r"@font-face \{.*?\}", "", console.export_svg(title="bosun status"), flags=re.DOTALL)
(REPOSITORY / "docs" / "status.svg").write_text(picture)
