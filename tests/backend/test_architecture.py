"""The import rules that keep the two halves, the two install tiers and the layers apart."""

import ast
import graphlib
import re
import sys
import tomllib
from dataclasses import dataclass

import pytest
from support import ROOT

from coppice.backend.contract.messages import TEMPLATES

CONTRACT = {"backend.contract"}
TRAINING_TIER = {
    *("torch", "torchvision", "timm", "transformers", "segmentation_models_pytorch", "safetensors"),
    *("huggingface_hub", "sklearn", "omnicloudmask", "ultralytics", "accelerate"),
}
QGIS = r"qgis|PyQt|PySide|sip$|processing$|plugin"
TORCH_USERS = {"backend.training", "backend.lab"}
STANDARD = sys.stdlib_module_names - {"tomllib"}  # which Python 3.9 lacks

# Each may import those before it.
LAYERS = [
    *("contract", "arrays", "io", "imagery", "models", "inference", "change", "outputs"),
    *("analysis", "report", "training", "lab"),
    *("planning", "pipeline", "inspection", "runner", "worker", "launch", "cli"),
]


@dataclass(frozen=True)
class Import:
    source: str
    target: str  # another package by its top name, or our own module by its path from the root
    at_load: bool


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


PATHS = {
    name_of(path): path for top in ("plugin", "backend") for path in ROOT.glob(f"{top}/**/*.py")
}
PATHS["__init__"] = ROOT / "__init__.py"
TREES = {name: ast.parse(path.read_bytes()) for name, path in PATHS.items()}


def imports_in(source, node, at_load=True):
    targets = []
    if isinstance(node, ast.Import):
        targets = [alias.name.partition(".")[0] for alias in node.names]
    elif isinstance(node, ast.ImportFrom) and not node.level:
        targets = [node.module.partition(".")[0]]
    elif isinstance(node, ast.ImportFrom):
        base = PATHS[source].parents[node.level - 1].joinpath(*(node.module or "").split("."))
        inner = (name_of(base / alias.name) for alias in node.names)
        targets = [name if name in PATHS else name.rpartition(".")[0] for name in inner]
    yield from (Import(source, target, at_load) for target in targets)
    for child in ast.iter_child_nodes(node):
        yield from imports_in(source, child, at_load and not isinstance(node, ast.FunctionDef))


IMPORTS = {found for name, tree in TREES.items() for found in imports_in(name, tree)}


def part(name):
    return ".".join(name.split(".")[:2])


def imported_by(*starts):
    return {found.target for found in IMPORTS if found.source.startswith(starts)}


def loaded_with():
    """All that loading each module loads, however indirectly. A cycle raises."""
    direct = {name: set() for name in PATHS}
    for found in IMPORTS:
        if found.at_load and not found.target.startswith(f"{found.source}."):
            direct[found.source].add(found.target)
    everything = {}
    for name in graphlib.TopologicalSorter(direct).static_order():
        own = direct.get(name, set())
        everything[name] = own.union(*(everything[other] for other in own))
    return everything


def test_the_root_imports_nothing_as_it_loads():
    assert not [found for found in IMPORTS if found.source == "__init__" and found.at_load]


def test_our_own_imports_are_relative():
    """QGIS knows the package by its folder's name, and `backend` could be anybody's."""
    absolute = {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        and re.match(r"(from|import) (coppice|plugin|backend)\b", ast.unparse(node))
    }
    assert not absolute


def test_the_plugin_imports_only_qgis_and_the_contract():
    used = {part(name) for name in imported_by("plugin") if not name.startswith("plugin")}
    assert used - STANDARD == CONTRACT | {"qgis", "processing"}  # the second ships with QGIS


def test_the_contract_imports_only_the_standard_library():
    assert set(map(part, imported_by(*CONTRACT))) - STANDARD <= CONTRACT
    assert not [found for found in IMPORTS if found.source == "backend"]


def test_what_qgis_loads_is_written_for_python_3_9():
    for name, path in PATHS.items():
        if not name.startswith("backend.") or part(name) in CONTRACT:
            tree = ast.parse(path.read_bytes(), path, feature_version=(3, 9))
            hints = (getattr(n, f, None) for n in ast.walk(tree) for f in ("annotation", "returns"))
            if any("|" in ast.unparse(hint) for hint in hints if hint):
                assert Import(name, "__future__", True) in IMPORTS, name


def test_the_backend_knows_nothing_of_qgis():
    assert not [name for name in imported_by("backend") if re.match(QGIS, name)]


def test_only_training_and_the_lab_import_torch():
    assert {part(found.source) for found in IMPORTS if found.target in TRAINING_TIER} == TORCH_USERS


def test_nothing_else_loads_them():
    training = {name for name in PATHS if part(name) in TORCH_USERS}
    assert {name for name, loaded in loaded_with().items() if loaded & training} <= training


def test_nothing_imports_the_lab():
    importers = {part(found.source) for found in IMPORTS if part(found.target) == "backend.lab"}
    assert importers == {"backend.lab"}


def test_the_backend_is_in_layers():
    rank = {f"backend.{name}": number for number, name in enumerate(LAYERS)}
    upward = {
        (found.source, found.target)
        for found in IMPORTS
        if found.source.startswith("backend.")
        and found.target.startswith("backend.")
        and rank[part(found.target)] > rank[part(found.source)]
    }
    assert not upward


@pytest.mark.parametrize("unit", [str, part], ids=["modules", "folders"])
def test_no_imports_go_in_a_circle(unit):
    """Not even inside a function. A package may gather its own modules."""
    graph = {}
    for found in IMPORTS:
        source, target = unit(found.source), unit(found.target)
        if source != target and not target.startswith(f"{source}."):
            graph.setdefault(source, set()).add(target)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(graph)


def test_the_wheel_lists_every_package_of_the_backend():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {f"coppice.{name_of(path)}" for path in ROOT.glob("backend/**/__init__.py")}
    assert set(listed) == {"coppice", *found}


def test_every_message_exists_and_gets_its_arguments():
    trees = (tree for name, tree in TREES.items() if name.startswith("backend"))
    for node in (node for tree in trees for node in ast.walk(tree)):
        name = getattr(getattr(node, "func", None), "id", None)
        if name in ("CoppiceError", "Message") and isinstance(
            node.args[0] if node.args else None, ast.Constant
        ):
            wanted = set(re.findall(r"{(\w+)}", TEMPLATES[node.args[0].value]))
            given = {keyword.arg for keyword in node.keywords}
            assert name == "Message" or None in given or wanted <= given, node.args[0].value
