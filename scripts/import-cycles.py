"""Fails if sibling modules of a crate import each other in a circle.

Usage: python3 scripts/import-cycles.py SOURCE_FOLDER...
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]


def expand(tree: str) -> Iterator[Module]:
    """`a::{b, c::d}` gives `a::b` and `a::c::d`."""
    starts: list[Module] = [()]
    path: Module = ()
    for token in re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", tree)) + [","]:
        if token == "{":
            starts.append(starts[-1] + path)
        elif token in ",}":
            if path:
                yield starts[-1] + path
            if token == "}":
                starts.pop()
        path = path + (token,) if token not in "{}," else ()


def imports(module: Module, source: str) -> Iterator[tuple[bool, Module]]:
    """Each path from the crate's root, and whether it is exported again."""
    source = re.sub(r"//.*", "", source.split("#[cfg(test)]")[0])
    trees = re.findall(r"(?m)^ *(pub\S* )?use ([^;]*);", source)
    trees += [("", path) for path in re.findall(r"\b(?:crate|super)(?:::\w+)+", source)]
    for public, tree in trees:
        for path in expand(tree):
            start = () if path[0] == "crate" else module[: len(module) - path.count("super")]
            yield bool(public), start + tuple(part for part in path if part not in ("crate", "super", "self"))


def check(root: Path) -> None:
    found = {}
    for file in root.rglob("*.rs"):
        parts = file.relative_to(root).with_suffix("").parts
        if parts != ("main",):
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            found[module] = list(imports(module, file.read_text()))
    exports = {module + path[-1:]: path for module, paths in found.items() for public, path in paths if public}

    graph = defaultdict(set)
    for module, paths in found.items():
        for _, path in paths:
            while path not in found and exports.get(path, path) != path:
                path = exports[path]
            while path not in found:
                path = path[:-1]
            fork = next((at for at, pair in enumerate(zip(module, path)) if pair[0] != pair[1]), None)
            if fork is not None:
                graph["::".join(module[: fork + 1])].add("::".join(path[: fork + 1]))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        sys.exit(f"{root}: {' imports '.join(reversed(error.args[1]))}")


for folder in sys.argv[1:]:
    check(Path(folder))
