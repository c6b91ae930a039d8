"""Checks that the sources form a stack: `python3 tools/lint/layers.py [--root DIR] [FOLDER...]`.

A module is a .c file with the header of the same name. The rules:

1. A file includes only from its own layer and from those that USES gives for it.
2. A header in PRIVATE is included only by its own layer.
3. Modules do not include each other in a cycle.

Given folders, it reads only the files in those. The folder "." holds the top level alone.
"""

import argparse
import re
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# The layers of core/, from the bottom. Each may use those before it.
CORE = [
    "core",
    "core/system",
    "core/kernels",
    "core/options",
    "core/output",
    "core/launch",
    "core/job",
    "core/heap",
    "core/interpreter",
    "core/symbols",
    "core/findings",
    "core/waiting",
    "core/collectives",
    "core/supervision",
]

OBSERVERS = ["check", "schedule", "trace"]

# A layer is a module at the top level, or a folder with those of its subfolders that are no layers.
USES: dict[str, list[str]] = {
    **{layer: CORE[:index] for index, layer in enumerate(CORE)},
    **{layer: CORE for layer in ["shmem", "mpi", *OBSERVERS, "pe_threads"]},
    "predict": [*CORE, "schedule"],
    "process": [*CORE, "pe_threads"],
    "bindings": [*CORE, "mpi", "process"],
    "shmemu": [*CORE, "shmem", "mpi", *OBSERVERS, "predict", "pe_threads", "process"],
    "explain": ["core", "core/symbols"],
    "tools": ["core", "core/system", "core/options", "core/output", "core/launch"],
}

PRIVATE = {"core/collectives/rounds.h", "core/collectives/small_group.h"}

# It includes nothing, and several layers define what it declares.
PUBLIC_HEADER = "shmemu.h"

# These use the library from outside.
UNCHECKED = {"bench", "include", "samples", "tests"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


class Include(NamedTuple):
    source: str
    line: int
    target: str

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.target}"


def module_of(path: str) -> str:
    return str(PurePosixPath(path).with_suffix(""))


def folders_of(path: str) -> list[str]:
    """The folders that hold a file, innermost first."""
    return [str(folder) for folder in PurePosixPath(path).parents][:-1] or ["."]


def layer_of(path: str) -> str | None:
    if path.startswith("include/"):
        return "shmem" if "shmem" in path else "mpi"
    if path.startswith("core/") and path.count("/") > 1:
        candidates = folders_of(path)[:-1]  # a new folder of core/ must be given its place
    else:
        candidates = [module_of(path), *folders_of(path)]
    return next((layer for layer in candidates if layer in USES), None)


def sources_in(root: Path) -> list[str]:
    paths = list(root.glob("*.[ch]"))
    for folder in root.iterdir():
        is_build = folder.name == "build" or (folder / "obj").is_dir()
        if folder.name not in UNCHECKED and not folder.name.startswith(".") and not is_build:
            paths += folder.rglob("*.[ch]")
    return sorted(str(path.relative_to(root)) for path in paths)


def includes_in(root: Path, source: str) -> Iterator[Include]:
    """Those that name a file of the tree, searched for as the compiler does."""
    text = (root / source).read_text(errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        match = INCLUDE.match(line)
        if not match:
            continue
        own_folder = [(root / source).parent] if '"' in match[0] else []
        for folder in [*own_folder, root, root / "include"]:
            target = (folder / match[1]).resolve()
            if target.is_file() and target.is_relative_to(root):
                yield Include(source, number, str(target.relative_to(root)))
                break


def objection_to(include: Include, layer: str) -> str | None:
    other = layer_of(include.target)
    if other == layer:
        return None
    if other not in USES[layer]:
        return f"{layer} may not use {other or 'what is in no layer'}"
    return f"it is private to {other}" if include.target in PRIVATE else None


def shortest_cycle(first: Include, graph: dict[str, list[Include]]) -> list[Include]:
    """The includes that lead from this one back to its own module, or none."""
    paths = deque([[first]])
    seen = {module_of(first.target)}
    while paths:
        path = paths.popleft()
        for step in graph.get(module_of(path[-1].target), []):
            module = module_of(step.target)
            if module == module_of(first.source):
                return [*path, step]
            if module not in seen:
                seen.add(module)
                paths.append([*path, step])
    return []


def cycles_among(includes: list[Include]) -> Iterator[list[Include]]:
    """Shortest first, and none through a module that an earlier one has named."""
    graph: dict[str, list[Include]] = {}
    for include in includes:
        if module_of(include.source) != module_of(include.target):
            graph.setdefault(module_of(include.source), []).append(include)
    cycles = [shortest_cycle(first, graph) for steps in graph.values() for first in steps]
    named: set[str] = set()
    for cycle in sorted(filter(None, cycles), key=len):
        modules = {module_of(step.source) for step in cycle}
        if not modules & named:
            named |= modules
            yield cycle


def faults_in(root: Path, folders: list[str]) -> Iterator[str]:
    includes = []
    for source in sources_in(root):
        if folders and not set(folders) & set(folders_of(source)):
            continue
        layer = layer_of(source)
        if layer is None:
            yield f"{source}: it is in no layer; give it a place in tools/lint/layers.py"
            continue
        for include in includes_in(root, source):
            if include.target == PUBLIC_HEADER:
                continue
            includes.append(include)
            objection = objection_to(include, layer)
            if objection:
                yield f"{include}, but {objection}"
    for cycle in cycles_among(includes):
        yield "\n  ".join(["these modules include each other in a cycle:", *map(str, cycle)])


def main() -> int:
    parser = argparse.ArgumentParser(description="Checks that the sources form a stack.")
    parser.add_argument("--root", type=Path, default=Path(), help="the top of the tree")
    parser.add_argument("folders", nargs="*", help="check only these")
    arguments = parser.parse_args()
    root = arguments.root.resolve()
    folders = [str(PurePosixPath(folder)) for folder in arguments.folders]
    for folder in [".", *folders]:
        if not (root / folder).is_dir():
            parser.error(f"{root / folder} is not a folder")
    faults = list(faults_in(root, folders))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
