"""Write docs/reference from the documentation of the modules and roles, or with --check, fail if it is stale."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "docs" / "reference"
HEADER = "<!-- Written by `make reference`. Edit the module's or the role's own documentation. -->"

Documentation = Mapping[str, Any]


def ansible_doc(kind: str, names: list[str]) -> dict[str, Documentation]:
    """Ansible's reading of the documentation, with the fragments merged in."""
    argv = [str(Path(sys.executable).with_name("ansible-doc")), "--json", "--type", kind]
    argv += [f"bosun.crew.{name}" for name in names]
    # Named first, so that a copy in ~/.ansible/collections is not read instead.
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".dev")}
    found = json.loads(subprocess.run(argv, env=environment, input=b"", stdout=subprocess.PIPE, check=True).stdout)
    return {name: found[f"bosun.crew.{name}"] for name in names}


def markdown(text: str) -> str:
    text = re.sub(r"\bM\(bosun\.crew\.(\w+)\)", r"[`\1`](\1.md)", text)
    return re.sub(r"\b(?:RV|[CEMOV])\(([^)]*)\)", r"`\1`", text)


def paragraphs(description: str | list[str]) -> list[str]:
    return [markdown(text) for text in ([description] if isinstance(description, str) else description)]


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in [headings, ["---"] * len(headings), *rows])
    return "\n".join(f"| {line} |" for line in lines)


def fields(described: Documentation, prefix: str = "") -> Iterator[list[str]]:
    """A row for each option or return value, and for each that it contains."""
    for name, field in sorted(described.items()):
        sentences = paragraphs(field["description"])
        if field.get("required"):
            sentences.insert(0, "**Required.**")
        if "choices" in field:
            sentences.append(f"One of {', '.join(f'`{choice}`' for choice in field['choices'])}.")
        if field.get("default") is not None:
            sentences.append(f"Default: `{json.dumps(field['default']).strip(chr(34))}`.")
        if field.get("returned", "always") != "always":
            sentences.append(f"Returned: {markdown(field['returned'])}.")
        kind = field["type"] + (f" of {field['elements']}" if "elements" in field else "")
        yield [f"`{prefix}{name}`", kind, " ".join(sentences)]
        yield from fields(field.get("contains", {}), f"{prefix}{name}.")


def opening(name: str, doc: Documentation) -> list[str]:
    return [HEADER, f"# `bosun.crew.{name}`", f"{doc['short_description']}.", *paragraphs(doc["description"])]


def examples(text: str) -> list[str]:
    return ["## Examples", f"```yaml\n{text.strip()}\n```"]


def module_page(name: str, module: Documentation) -> list[str]:
    doc = module["doc"]
    support = [
        [f"`{attribute}`", said["support"], " ".join(paragraphs(said.get("details", said["description"])))]
        for attribute, said in sorted(doc["attributes"].items())
    ]
    return [
        *opening(name, doc),
        "## Options",
        table(["Option", "Type", "Meaning"], list(fields(doc["options"]))),
        *paragraphs(doc.get("notes", [])),
        *examples(module["examples"]),
        "## Return values",
        table(["Key", "Type", "Meaning"], list(fields(module["return"]))),
        "## Attributes",
        table(["Attribute", "Support", "Meaning"], support),
    ]


def role_page(name: str, doc: Documentation) -> list[str]:
    variables = table(["Variable", "Type", "Meaning"], list(fields(doc["options"])))
    return [*opening(name, doc), "## Variables", variables, *examples(doc["examples"])]


def contents(docs: Mapping[str, Documentation]) -> str:
    return table(["Name", "Purpose"], [[f"[`{n}`]({n}.md)", doc["short_description"]] for n, doc in docs.items()])


def pages() -> dict[str, str]:
    modules = ansible_doc("module", sorted(path.stem for path in ROOT.glob("plugins/modules/*.py")))
    roles = ansible_doc("role", sorted(path.name for path in ROOT.glob("roles/*")))
    roles = {name: role["entry_points"]["main"] for name, role in roles.items()}
    index = [
        HEADER,
        "# Reference",
        "## Roles and playbooks",
        "Each role has a playbook of the same name, as in `ansible-playbook bosun.crew.spawn`. It runs the role on the "
        "hosts that match `crew_hosts`, by default `localhost`.",
        contents(roles),
        "## Modules",
        "All are in the action group `group/bosun.crew.crew`, so `module_defaults` can give them one `home`.",
        contents({name: module["doc"] for name, module in modules.items()}),
    ]
    blocks = {
        "README": index,
        **{name: role_page(name, role) for name, role in roles.items()},
        **{name: module_page(name, module) for name, module in modules.items()},
    }
    return {f"{name}.md": "\n\n".join(page) + "\n" for name, page in blocks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    wanted, present = pages(), {path.name: path.read_text() for path in PAGES.glob("*.md")}
    stale = sorted(name for name in {*wanted, *present} if wanted.get(name) != present.get(name))
    if check and stale:
        sys.exit(f"docs/reference is stale ({', '.join(stale)}). Run `make reference`.")
    for name in stale:
        if name in wanted:
            (PAGES / name).write_text(wanted[name])
        else:
            (PAGES / name).unlink()


if __name__ == "__main__":
    main()
