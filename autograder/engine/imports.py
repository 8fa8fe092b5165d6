"""What the handout and the solution import and bind: what to preload, and which names to pin."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..notebook.handouts import Handout
from ..notebook.names import parse
from ..runner.bans import HARMLESS
from ..sandbox.paths import OUR_PACKAGES
from .assignment import Assignment

# These start no threads when imported, so a process that has imported them is safe to fork.
_FORKABLE = {"matplotlib", "mpl_toolkits", "networkx", "nose", "numpy", "pandas", "PIL", "pytest"}
_FORKABLE |= {"scipy", "seaborn", "sklearn", "statsmodels", "sympy"}
_FORKABLE |= sys.stdlib_module_names - {"antigravity", "idlelib", "this", "tkinter", "turtle"}

# Packages that libraries import on demand, to read or write some file formats.
_OPTIONAL = {"bs4", "h5py", "html5lib", "jinja2", "lxml", "openpyxl", "tables", "tabulate", "xlrd"}
# An assignment of assert cells lists no packages, so its students may use these common ones.
_USUAL = """
    PIL altair autograd bokeh catboost category_encoders cv2 cvxopt cvxpy dask datasets einops
    folium gensim geopandas graphviz gym gymnasium hdbscan imageio imblearn jax joblib kaleido keras
    librosa lightgbm matplotlib missingno mlxtend networkx nltk numba numpy optuna pandas patsy
    plotly polars prettytable pydot pydotplus pymc pytest requests rich scipy seaborn shap skimage
    sklearn spacy statsmodels sympy tensorflow termcolor torch torchinfo torchmetrics torchsummary
    torchvision transformers umap wordcloud xarray xgboost yaml yellowbrick
"""

_LAZY_IN_NUMPY = ("fft", "polynomial", "testing")

_WARM_UPS = {
    "numpy": "import numpy as np\nassert np.allclose(np.linalg.solve(np.eye(2), np.ones(2)), 1)",
    "numpy.testing": "np.testing.assert_allclose(np.ones(2), 1)",
    "pandas": "import io, pandas\ndisplay(pandas.read_csv(io.StringIO('a,b\\n1,x')).describe())",
    "matplotlib.pyplot": (
        "import matplotlib.pyplot as plt\nplt.plot([0, 1], label='line')\nplt.scatter([0], [0])\n"
        "plt.legend()\nplt.title('title')\nplt.show()"
    ),
}


def imported_modules(assignment: Assignment) -> set[str]:
    """The modules that the instructor's code imports, other than the assignment's own files."""
    modules = set()
    for handout in assignment.handouts:
        sources = [data.decode(errors="replace") for data in assignment.solved_files.values()]
        sources += [cell.source for cell in handout.solution if cell.kind == "code"]
        sources += [slot.source for slot in handout.slots if slot.released.kind == "code"]
        for node in (node for source in set(sources) for node in _nodes(source)):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Attribute) and node.attr in _LAZY_IN_NUMPY:
                modules.add(f"numpy.{node.attr}")
    # Student code cannot import mlgrader's packages, so such a name is a student's own module.
    own = {*_own_modules(assignment), *OUR_PACKAGES}
    return {module for module in modules if module.partition(".")[0] not in own}


def tolerated_packages(assignment: Assignment) -> set[str]:
    """What students may use, besides what the handout lists or imports."""
    return {*HARMLESS, *_OPTIONAL, *([] if assignment.suite else _USUAL.split())}


def preloadable(assignment: Assignment) -> tuple[list[str], str]:
    """The modules to import in the fork server, and code that warms them."""
    modules = {name for name in imported_modules(assignment) if name.split(".")[0] in _FORKABLE}
    # np.unique and np.median import this the first time that they are called.
    modules.add("numpy.ma")
    if assignment.suite is not None:
        modules |= {"scipy.linalg", "scipy.optimize"}
        # Only the exploration cells draw, and they are not run.
        warmed = {"numpy"}
    else:
        warmed = {"numpy", *modules}
    return sorted(modules), "\n".join(code for name, code in _WARM_UPS.items() if name in warmed)


def pins(assignment: Assignment, handout: Handout) -> dict[str, str]:
    """The names whose meaning in locked cells is fixed, whatever a student binds to them.

    Each has one meaning in the solution, and maps to its import path, or to "" if a locked cell
    defines it.
    """
    tests = [slot.source for slot in handout.slots if slot.role == "test"]
    if not handout.solution or not tests:
        return {}
    code = [slot for slot in handout.slots if slot.released.kind == "code"]
    answer_ids = {slot.released.grade_id for slot in code if slot.role == "answer"}
    cells = [(slot.source, slot.role if not slot.is_locked else "locked") for slot in code]
    cells += [(c.source, "answer") for c in handout.solution if c.grade_id in answer_ids]
    meanings: dict[str, set[str | None]] = defaultdict(set)
    for source, role in cells:
        if parse(source) is None:
            return {}
        for name, meaning in _bindings(source, role):
            meanings[name].add(meaning)
    if "*" in meanings:
        return {}
    own = _own_modules(assignment)
    # Where only the solution imports a name, importing it is part of the student's work.
    handed_out = [slot.source if slot.is_locked else slot.released.source for slot in code]
    given = {
        name
        for source in handed_out
        for name, meaning in _bindings(source, "")
        if meaning is not None
    }
    pinned = {}
    locked = [source for source, role in cells if role == "locked"]
    for name in {n.id for source in locked for n in _nodes(source) if isinstance(n, ast.Name)}:
        if name not in meanings and hasattr(builtins, name) and not _is_special(name):
            pinned[name] = f"builtins:{name}"
        elif name in given and len(meanings[name]) == 1:
            [meaning] = meanings[name]
            if meaning is not None and re.split("[.:]", meaning)[0] not in own:
                pinned[name] = meaning
    return pinned


def _is_special(name: str) -> bool:
    """Whether a builtin must not be pinned: tests mock it, or the compiler looks for its name."""
    return name.startswith("_") or name in ("super", "input", "print", "open", "display")


def _bindings(source: str, role: str) -> Iterator[tuple[str, str | None]]:
    """Each name that the cell binds, with None where it could be bound to anything."""
    tree = parse(source)
    top_level = tree.body if tree else []
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                yield name, f"{alias.name if alias.asname else name}:"
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                # The solution may import the very function that students have to write.
                target = None if role == "answer" else f"{node.module}:{alias.name}"
                yield alias.asname or alias.name, target
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield node.name, "" if role == "locked" and node in top_level else None
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id, None
        elif isinstance(node, ast.arg):
            yield node.arg, None
        elif isinstance(node, (ast.ExceptHandler, ast.MatchAs, ast.MatchStar)) and node.name:
            yield node.name, None
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # A string may name something that a test patches, as in patch("__main__.sqrt").
            yield node.value.rpartition(".")[2], None


def _nodes(source: str) -> Iterator[ast.AST]:
    tree = parse(source)
    return ast.walk(tree) if tree else iter(())


def _own_modules(assignment: Assignment) -> set[str]:
    return {module_of(name) for name in (*assignment.files, *assignment.editable)} - {""}


def module_of(file: str) -> str:
    """The top-level module that a file of the working folder would belong to."""
    first, *rest = PurePosixPath(file).parts
    is_code = PurePosixPath(file).suffix in (".py", ".pyc", ".so")
    return (first if rest else first.partition(".")[0]) if is_code else ""
