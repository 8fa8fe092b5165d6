"""What pyproject.toml promises about the packages that we need."""

import ast
import sys
from importlib import metadata
from pathlib import Path

import tomllib
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from autograder.authoring.checks import DEFAULT_PACKAGES
from autograder.sandbox.paths import OUR_PACKAGES

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
REQUIRED = [
    *map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["cluster"])
]


def imported_packages():
    for path in (path for package in OUR_PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_each_package_that_we_import_or_allow_is_declared():
    declared = {canonicalize_name(requirement.name) for requirement in REQUIRED}
    owners = metadata.packages_distributions()
    needed = {*imported_packages(), *DEFAULT_PACKAGES, "tqdm"}
    own = {*OUR_PACKAGES, *(path.stem for path in ROOT.glob("assignments/*/*.py"))}
    undeclared = [
        package
        for package in sorted(needed - sys.stdlib_module_names - own)
        if declared.isdisjoint(map(canonicalize_name, owners.get(package, [package])))
    ]
    assert undeclared == []


def test_each_dependency_has_a_lower_bound_for_make_lowest_to_try():
    assert [r.name for r in REQUIRED if ">=" not in {s.operator for s in r.specifier}] == []
