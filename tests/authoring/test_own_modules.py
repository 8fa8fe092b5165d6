import importlib
import sys

import pytest

from autograder.authoring.own_modules import OwnModules


def test_an_own_module_takes_our_name_only_for_a_while_and_is_loaded_once(tmp_path):
    (tmp_path / "autograder.py").write_text("calls = []")
    own, ours, path = OwnModules(tmp_path), dict(sys.modules), list(sys.path)
    with pytest.raises(KeyError), own.first():
        importlib.import_module("autograder").calls.append(1)
        raise KeyError
    with own.first():
        assert importlib.import_module("autograder").calls == [1]
    assert (sys.modules, sys.path) == (ours, path)


def test_two_folders_may_have_a_package_of_one_name(tmp_path):
    for name in ("first", "second"):
        package = tmp_path / name / "own_tools"
        package.mkdir(parents=True)
        (package / "part.py").write_text(f"owner = {name!r}")
        (package.parent / "pytest.ini").touch()
        own = OwnModules(package.parent)
        with own.first():
            assert importlib.import_module("own_tools.part").owner == name
        assert sys.modules["pytest"] is pytest
