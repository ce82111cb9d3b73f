"""Generated projects of a given size."""


def fill(world, files=50, commits=0, project=None):
    """Add files to a project in one commit, then commits that each change one of them, and push it all."""
    project = project or world.project
    names = [f"src/d{number // 100}/f{number}.txt" for number in range(files)]
    head = "commit refs/heads/main\ncommitter Bench <bench@localhost> 1700000000 +0000\ndata 0\n"

    def change(name, version):
        content = f"{name} {version}\n" * 40
        return f"M 100644 inline {name}\ndata {len(content)}\n{content}\n"

    first = [] if commits else [change(name, 0) for name in names]
    later = [head + change(names[number % files], number + 1) for number in range(commits)]
    stream = "".join([head, f"from {world.git(project, 'rev-parse', 'main')}\n", *first, *later])
    world.run("git", "-C", project, "fast-import", "--quiet", stdin=stream)
    world.sh("git reset -q --hard; git push -q origin main", cwd=project)


def node_modules(tree, packages=1000, files_each=30):
    for package in range(packages):
        directory = tree / "node_modules" / f"p{package}" / "lib"
        directory.mkdir(parents=True)
        for number in range(files_each):
            (directory / f"m{number}.js").write_text("module.exports = {}\n")
