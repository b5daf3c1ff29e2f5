"""The layering in docs/development.md. Imports inside functions, and for types only, count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    "config", "stats metrics", "data", "nets", "training", "models", "selection", "check",
    "report", "comparison", "api", "sklearn cli __main__",
]  # fmt: skip
HEIGHTS = {part: height for height, parts in enumerate(LAYERS, 1) for part in parts.split()}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("jaxmlp/**/*.py")
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


IMPORTS = {module: set(imports_of(path)) & set(FILES) for module, path in FILES.items()}


def height(module):
    """Single modules that are not listed, such as `errors`, lie below all the layers."""
    if module == "jaxmlp":
        return HEIGHTS["api"]
    part = module.split(".")[1]
    assert part in HEIGHTS or not (ROOT / "jaxmlp" / part).is_dir(), f"{part} needs a layer"
    return HEIGHTS.get(part, 0)


def test_nothing_imports_from_a_higher_layer():
    upward = [(a, b) for a in IMPORTS for b in IMPORTS[a] if height(b) > height(a)]
    assert not upward


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(FILES) > 100
