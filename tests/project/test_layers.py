import ast
from importlib.util import resolve_name

from support.playbooks import REPOSITORY

CORE = REPOSITORY / "plugins" / "module_utils" / "_core"
TOP_DOWN = (
    *("cli", "far", "api", "operations"),
    *("harnesses", "worktrees", "backends", "inbox", "home", "host"),
    *("wire", "errors", "text"),
)


def imported_by(path):
    package = ".".join(path.relative_to(CORE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{name.name}".split(".") for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name.split(".") for name in node.names)


def test_the_cores_imports_point_down_and_never_at_ansible():
    for path in set(CORE.rglob("*.py")) - {CORE / "__init__.py"}:
        layer = path.relative_to(CORE).parts[0].removesuffix(".py")
        for top, *below in imported_by(path):
            assert not top.startswith("ansible"), path
            assert top != "_core" or below[0] in TOP_DOWN[TOP_DOWN.index(layer) :], path
