"""Checks that imports run one way: down the library's layers, and in no circle within a floor or the command.

Every `use` and every path that starts with `crate`, `super` or a child module counts. A name that a module only passes
on with `pub use` is followed to the file that defines it. Unit tests do not count.
"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]

FLOORS = ("io", "tensor", "foreign", "archive", "file", "task")
LAYERS = ("kernel", "runtime", "array", "codec", "context", "graph", *FLOORS, "format", "ffi")

NOT_CODE = re.compile(r"//[^\n]*|'(?:\\.|[^'\\])'|\"(?:\\.|[^\"\\])*\"|#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)
USE = re.compile(r"\b(pub(?:\([^)]*\))? )?use ([^;]+);")
INNERMOST_GROUP = re.compile(r"([\w:]*)\{([^{}]*)\}")
PATH = re.compile(r"(?<![\w:])[a-z_0-9]+(?:::\w+)+")


def flattened(tree: str) -> Iterator[tuple[str, str]]:
    """Each path of a use tree, with the name that it gets."""
    while INNERMOST_GROUP.search(tree):
        tree = INNERMOST_GROUP.sub(
            lambda group: ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip()), tree
        )
    for item in tree.split(","):
        path, _, alias = item.strip().partition(" as ")
        path = path.removesuffix("::self")
        yield path, alias or path.rpartition("::")[2]


class Crate:
    """The modules of a crate, and the paths that each one names."""

    def __init__(self, root: Path) -> None:
        self.paths: dict[ModulePath, list[str]] = {}
        self.names: dict[ModulePath, dict[str, str]] = {}
        for file in root.rglob("*.rs"):
            if file.stem in ("main", "tests"):
                continue
            module = tuple(part for part in file.relative_to(root).with_suffix("").parts if part not in ("mod", "lib"))
            code = NOT_CODE.sub("", file.read_text(encoding="utf-8"))
            uses = [(bool(use[1]), *item) for use in USE.finditer(code) for item in flattened(use[2])]
            self.names[module] = {name: path for _, path, name in uses}
            self.paths[module] = [path for public, path, _ in uses if not public] + PATH.findall(USE.sub("", code))

    def home(self, module: ModulePath, path: str) -> ModulePath | None:
        """The module that defines what `path` means in `module`, or None if another crate does."""
        first = path.partition("::")[0]
        if first not in ("crate", "super", "self") and (*module, first) not in self.paths:
            return None
        for part in path.split("::"):
            if part == "crate":
                module = ()
            elif part == "super":
                module = module[:-1]
            elif (*module, part) in self.paths:
                module = (*module, part)
            elif part in self.names[module]:
                return self.home(module, self.names[module][part])
            elif part != "self":
                break
        return module

    def imports(self) -> Iterator[tuple[ModulePath, ModulePath]]:
        for module, paths in self.paths.items():
            homes = {self.home(module, path) for path in paths}
            yield from ((module, home) for home in homes if home is not None and home != module)


def circles(crate: Crate, within: ModulePath) -> Iterator[str]:
    """A circle among the children of each module from `within` down. A module's own file counts as one of them."""
    graphs: dict[ModulePath, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for importer, imported in crate.imports():
        ours, theirs = (*importer, "mod"), (*imported, "mod")
        depth = next(depth for depth, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
        if ours[:depth][: len(within)] == within:
            graphs[ours[:depth]][ours[depth]].add(theirs[depth])
    for parent, graph in graphs.items():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as cycle:
            yield f"a circle in {'::'.join(('crate', *parent))}: {' imports '.join(reversed(cycle.args[1]))}"


def upward(crate: Crate) -> Iterator[str]:
    for importer, imported in crate.imports():
        layers = [LAYERS.index(module[0]) for module in (importer, imported) if module and module[0] in LAYERS]
        if len(layers) == 2 and layers[0] < layers[1]:
            yield f"{'::'.join(importer)} imports {'::'.join(imported)}, which lies above it"


def faults(checkout: Path) -> list[str]:
    library, command = Crate(checkout / "src"), Crate(checkout / "cli" / "src")
    found = [*upward(library), *(circle for floor in FLOORS for circle in circles(library, (floor,)))]
    return sorted(found) + [f"cli: {circle}" for circle in circles(command, ())]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parent.parent)) or None)
