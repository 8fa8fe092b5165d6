import contextlib
import importlib
import os
import re
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.authoring.bundling import Bundle
from autograder.authoring.drives.plots import drawn
from autograder.authoring.own_modules import OwnModules
from autograder.authoring.seeds import SeedInUse, using
from autograder.errors import Refusal
from autograder.wire.bundles import BUNDLE_MODULE, run_bundle

PRELUDE = (
    "import abc, collections, contextlib, dataclasses, enum, functools, re, typing; "
    "import numpy as np, helper; from autograder.authoring import Exercise, Value, secret_rng\n"
)
HELPER = """
    C = 7
    TOL = 3
    LOG = []
    def check(x): return x * TOL
    def shift(x): return x + C
    def unused(): return "a secret"
"""


@contextlib.contextmanager
def loaded(course, source, files=()):
    """The module `written` of an assignment, active as it is during a build."""
    folder = course / "assignments" / "week"
    files = {"written.py": PRELUDE + dedent(source), "helper.py": HELPER, **dict(files)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    with contextlib.chdir(folder), OwnModules(folder).first(), using(SeedInUse("seed", "week")):
        yield importlib.import_module("written"), Bundle(folder)


def frozen(course, source, files=()):
    """The live `f`, its copy, and the bundle."""
    with loaded(course, source, files) as (module, bundle):
        name = bundle.add(module.f)
        text = bundle.source()
    return module.f, run_bundle(text, "<checks>")[name], bundle


SAME = {
    "item set later": "T = {'risk': 10}\nT['risk'] = 1e-6\ndef f(x): return T",
    "methods and a loop": "A = []; D = {}\nfor i in range(3): A.append(i); D.update({i: -i})\ndef f(x): return A, D",
    "set by a call": "S = 1\ndef setup():\n global S\n S = 5\nsetup()\ndef f(x): return S",
    "registry": "R = {}\ndef register(g): R[g.__name__] = g; return g\n@register\ndef one(x): return x + 1\ndef f(x): return R['one'](x)",
    "augmented": "S = 2; S *= 3\ndef f(x): return S",
    "local of the same name": "def f(x, shift=1):\n C = 100\n return helper.C + C + helper.shift(shift), [helper.C for C in 'a']",
    "renamed import": "from helper import C as D, shift as moved\ndef f(x): return D, moved(x)",
    "same names in two files": "TOL = 50\ndef check(x): return x * TOL\ndef f(x): return check(x), helper.check(x), check.__name__, helper.check.__name__",
    "shadowed built-in": "def abs(x): return 'mine'\nimport builtins\nreal = builtins.abs\ndef f(x): return abs(x), real(-x)",
    "rebound default": "S = 1\ndef f(x, s=S, *, t=[S]): return s, t, S\nS = 2",
    "sentinel": "NO = object()\ndef f(x, y=NO): return y is NO",
    "rebound decorator argument": "def times(k): return lambda g: functools.wraps(g)(lambda x: k * g(x))\nK = 2\n@times(K)\ndef f(x): return x + K, f.__name__ == 'f'\nK = 3",
    "redefined": "def g(x): return 1\nold = g\ndef g(x): return old(x) + 1\ndef f(x): return g(x)",
    "unseeded": "W = np.random.default_rng().normal(size=500)\ndef f(x): return W.tolist()",
    "secret": "W = secret_rng('w').normal(size=3)\ndef f(x): return W",
    "recursion": "def even(x): return x == 0 or odd(x - 1)\ndef odd(x): return x != 0 and even(x - 1)\nf = even",
    "closures": "def make(k):\n def add(x): return x + k\n return add\nfs = [make(1), make(2)]\ndef f(x): return [g(x) for g in fs]",
    "lambdas on one line": "a, b, c = lambda x: x + 1, lambda x: lambda y: x - y, lambda: 0\nd = b(9)\nf = lambda x: (a(x), b(x)(1), c(), d(x))",
    "partial": "def g(a, b, c): return a, b, c\nf = functools.partial(g, np.sin, c={1})",
    "cache": "@functools.cache\ndef f(x): return x if x < 2 else f(x - 1) + f(x - 2)",
    "vectorize": "@np.vectorize\ndef f(x): return x + 1",
    "context manager": "@contextlib.contextmanager\ndef c(): yield 4\ndef f(x):\n with c() as y: return y",
    "function attribute": "def f(x): return f.k\nf.k = 4",
    "declarations": "e = Exercise(abs, points=1); v = Value('v', 1, points=1)\n@v.solution\ndef g(): return 1\n@e.mistake\nclass M:\n 'Hint.'\n@e.solution\ndef f(x: Exercise) -> Value:\n y: Value = g()\n return y, M.__doc__",
    "library things": "from scipy.special import expit\nfrom scipy.stats import norm\nfrom os.path import join\nadd, up = np.add.reduce, str.upper\ndef f(x): return expit(x), norm.cdf(x), join('a', 'b'), add([x, 1]), up('a')",
    "library data": "import fractions, decimal, datetime, operator\nV = [re.compile('a', re.I), re.I, fractions.Fraction(1, 3), decimal.Decimal('0.10'), range(3), slice(1), collections.Counter('aab'), collections.defaultdict(list, a=[1]), collections.OrderedDict(b=1), datetime.date(2020, 1, 2), operator.itemgetter(1), np.dtype('f4'), int]\ndef f(x): return V",
    "numbers": "V = (-0.0, float('inf'), 1j, np.float64(.1), np.float32(.1), np.int64(3), np.True_, b'a', (1,), set(), frozenset([1]), np.eye(2, dtype='f4'), np.zeros((0, 2)), np.array(2), np.array(['a']))\nN = [np.nan]; BIG = 10**5000\ndef f(x): return V, np.nan in N, BIG % 7",
    "table": "import pandas as pd\nT = pd.DataFrame({'a': [1, 2], 'b': ['x', None]})\ndef f(x): return T, T.dtypes",
    "copies may change": "D = {'a': 1}; W = np.ones(2); T = 1.0\ndef f(x, d=D):\n d = dict(d); d['a'] = x; w = W.copy(); w += 1; t = T; t *= 2; u = W[0]; u += 1\n return d, w, t, u, np.append(W, 1), np.sort(W)",
    "own counter": "def f(x):\n n = 0\n def g():\n  nonlocal n\n  n += 1\n g()\n return n",
    "buffer": "import io\ndef f(x):\n b = io.BytesIO(); np.save(b, x); b.seek(0)\n return np.load(b)",
    "new syntax": "def f(x):\n i = (0,); d = {'a': 1.5}\n return np.eye(2)[(*i, 0)], f\"{{{d['a']!r:>{x}}}} {x=}\"",
    "class changed later": "S = 1\nclass B:\n S = S\n k = helper.shift\n def shift(self, s=S): return s\nS = 2; B.extra = 9\ndef f(x): return B.S, B.extra, B().shift(), B.k(1), S",
    "inheritance": """
        class A(abc.ABC):
            def __init__(self, x): self.__x = x
            @property
            def x(self): return self.__x
            @x.setter
            def x(self, x): self.__x = 2 * x
            @abc.abstractmethod
            def g(self): return 1
            @classmethod
            def of(cls, x): return cls(x)
        Base = A
        class A(Base):
            def g(self): return super().g() + self.x + self.h()
            @staticmethod
            def h(): return 10
            @functools.cached_property
            def c(self): return 3
        made = A(5)
        bound = made.g
        def f(x):
            a = A.of(x); a.x = 4
            return a.g(), a.c, bound(), A.__name__, Base.__name__, Base.__abstractmethods__
    """,
    "dataclasses": """
        @dataclasses.dataclass(frozen=True, order=True, slots=True)
        class P:
            a: np.ndarray
            unit: typing.ClassVar[int] = 3
            b: list = dataclasses.field(default_factory=list, repr=False)
            c: float = dataclasses.field(default=helper.C, kw_only=True)
        @dataclasses.dataclass
        class Q:
            a: int
            k: dataclasses.InitVar[int] = 2
            def __post_init__(self, k): self.a *= k
        p, q = P(1, [2]), Q(4)
        def f(x): return repr((P(x), p, p.b, p < P(2), P.unit, q, Q(x, 3), Q.__hash__))
    """,
    "named tuples and enums": """
        class P(typing.NamedTuple):
            a: np.ndarray
            b: int = helper.C
            def total(self): return self.a + self.b
        Q = collections.namedtuple("Q", "u v")
        class E(enum.Enum):
            ONE = enum.auto()
            TWO = enum.auto()
            def twice(self): return 2 * self.value
        p, e = P(1), E.TWO
        def f(x): return repr((P(x).total(), p, Q(1, 2), e is E.TWO, e.twice(), list(E)))
    """,
    "classes in a function": """
        scale = 4
        def f(x):
            @dataclasses.dataclass
            class P:
                a: Exercise
                n: typing.ClassVar[int] = helper.C
                scale = scale
            return len(dataclasses.fields(P)), P(x).a, P.n, P.scale
    """,
    "estimator": """
        from sklearn.base import BaseEstimator
        class M(BaseEstimator):
            def __init__(self, k=1): self.k = k
            def fit(self, X, y, weights=None): self.n_ = len(X); return self
            def __call__(self, x): return self.n_ * x, self.get_params()
        f = M(2).fit([1, 2], None)
    """,
}


@pytest.mark.parametrize("source", SAME.values(), ids=SAME)
def test_the_copy_behaves_as_the_live_function(tmp_path, source):
    live, copy, _ = frozen(tmp_path, source)
    assert repr(copy(3)) == repr(live(3))
    assert getattr(copy, "__name__", None) == getattr(live, "__name__", None)


REFUSED = {
    "global": ("N = 0\ndef f(x):\n global N\n N += 1", 5, "changes N"),
    "item": ("D = {}\ndef f(x):\n D[x] = 1", 4, "changes D"),
    "method": ("def f(x):\n helper.LOG.append(x)", 3, "changes helper.LOG"),
    "module": ("def f(x):\n helper.C = x", 3, "changes helper"),
    "alias": ("W = np.ones(2)\ndef f(x):\n w = W\n w -= x", 5, "changes w"),
    "out": ("W = np.ones(2)\ndef f(x): np.add(W, x, out=W)", 3, "changes W"),
    "shuffle": ("W = [1, 2]\ndef f(x): np.random.shuffle(W)", 3, "changes W"),
    "through a call": ("W = []\ndef g(w): w.append(1)\ndef f(x): g(W)", 3, "g changes w"),
    "default": ("def f(x, seen=[]): seen.append(x)", 2, "changes seen"),
    "closure": ("def m():\n n = 0\n def f(x):\n  nonlocal n\n  n += 1\n return f\nf = m()", 5, "changes n"),
    "instance": ("class C:\n def __call__(self, x): self.x = x\nf = C()", 3, "changes self"),
    "shared by a class": ("class f:\n log = []\n def g(self): self.log.append(1)", 4, "changes self.log"),
    "bound mutator": ("note = [].append\ndef f(x): note(x)", 3, "append changes its list"),
    "generator": ("R = np.random.default_rng(0)\ndef f(x): return R.normal()", 3, "uses R.*fixed seed"),
    "iterator": ("I = iter([1])\ndef f(x): return next(I)", 3, "uses I.*cannot be stored exactly"),
    "own import": ("def f(x):\n import helper", 3, "imports helper.*top of the file"),
    "late import": ("def f(x):\n from private import key", 3, "imports private"),
    "relative import": ("def f(x):\n from . import a", 3, r"imports \."),
    "reference import": ("def f(x):\n from reference import svm", 3, "imports reference"),
    "grader import": ("def f(x):\n import autograder.errors", 3, "imports autograder"),
    "grader": ("def f(x): return secret_rng('a')", 2, "secret_rng is from autograder"),
    "exercise": ("e = Exercise(abs, points=1)\ndef f(x): return e.points", 3, "from autograder"),
    "whole module": ("def f(x): return getattr(helper, x)", 2, "as in helper.something"),
    "globals": ("def f(x): return globals()[x]", 2, "uses globals"),
    "__file__": ("def f(x): return __file__", 2, "uses __file__"),
    "open": ("def f(x): return open('a').read()", 2, "reads a file.*top level"),
    "load": ("def f(x): return np.loadtxt('a')", 2, "reads a file"),
    "late pandas": ("def f(x):\n import pandas as pd\n return pd.read_csv('a')", 4, "reads a file"),
    "path": ("import pathlib\nP = pathlib.Path('a')\ndef f(x): return P", 4, "it is a path"),
    "pattern": ("def f(x):\n match x:\n  case helper.C: pass", 4, "Compare with =="),
    "undefined": ("def f(x): return TOL", 2, "TOL, which is not defined"),
    "circle": ("A = []; A.append(A)\ndef f(x): return A", 3, "contains itself"),
    "large": ("A = np.random.rand(2_200_000)\ndef f(x): return A", 3, "16 MB.*case's argument"),
    "library decorator": ("@np.errstate(all='ignore')\ndef f(x): pass", 2, "instead of a decorator"),
    "metaclass": ("class M(type): pass\nclass f(metaclass=M): pass", 3, "metaclass"),
}  # fmt: skip


@pytest.mark.parametrize(("source", "line", "reason"), REFUSED.values(), ids=REFUSED)
def test_what_would_not_be_the_same_is_refused_at_its_line(tmp_path, source, line, reason):
    with pytest.raises(Refusal, match=rf"written\.py, line {line}: .*{reason}"):
        frozen(tmp_path, source, {"private/key.py": ""})


def test_a_file_that_was_edited_after_it_was_loaded_is_refused(tmp_path):
    with loaded(tmp_path, "def f(x): return 1") as (module, bundle):
        (tmp_path / "assignments/week/written.py").write_text(PRELUDE + "def f(x): return 2")
        with pytest.raises(Refusal, match="as it is now"):
            bundle.add(module.f)


def test_own_modules_are_copied_from_anywhere_in_the_course(tmp_path, monkeypatch):
    installed = "../../.venv/lib/site-packages"
    files = {
        "checks/__init__.py": "",
        "checks/a.py": "from . import b\nTOL = 1\ndef check(): return TOL, b.check()",
        "checks/b.py": "from private.key import K\nTOL = 2\ndef check(): return TOL, K",
        "private/key.py": "K = open('private/key.txt').read()",
        "private/key.txt": "k",
        "../../course_tools.py": "def tool(): return 'tool'",
        f"{installed}/course_library.py": "def library(): return 'library'",
    }
    source = f"""
        import sys; sys.path += ["../..", "{installed}"]
        sys.path[-2:] = map(__import__("os").path.abspath, sys.path[-2:])
        import checks.a, course_tools, reference
        from course_library import library
        def f(x): return checks.a.check(), course_tools.tool(), library(), reference.linear_kernel
    """
    monkeypatch.setattr(sys, "path", sys.path[:])
    try:
        live, copy, bundle = frozen(tmp_path, source, files)
    finally:
        del sys.modules["course_tools"], sys.modules["course_library"]
    assert copy(0)[:3] == live(0)[:3] == ((1, (2, "k")), "tool", "library")
    assert copy(0)[3].__globals__["__name__"] == BUNDLE_MODULE
    assert bundle.packages == {"numpy", "course_library"}


def test_a_bundle_is_readable_and_holds_only_what_is_needed(tmp_path):
    source = """
        import xml.dom, xml.sax
        from math import gcd as common, lcm
        W = np.array([0.5, 2])
        def f(x: Exercise, k=helper.TOL):
            import scipy.linalg  # a comment
            return helper.shift(common(x, k)) * W * xml.dom.Node.TEXT_NODE
    """
    bundle = frozen(tmp_path, source)[2]
    assert bundle.source() == dedent("""\
        import numpy as np
        import xml
        import xml.dom
        from math import gcd

        def f(x, k=3):
            import scipy.linalg
            return shift(gcd(x, k)) * W * xml.dom.Node.TEXT_NODE

        def shift(x):
            return x + C

        W = np.array([0.5, 2.0], dtype='float64')

        C = 7
    """)
    assert bundle.packages == {"numpy", "scipy"}


def test_a_helper_for_drives_is_copied(tmp_path):
    bundle = Bundle(tmp_path / "assignments" / "week")
    key = bundle.add(drawn)
    assert run_bundle(bundle.source(), "<checks>")[key].__globals__["__name__"] == BUNDLE_MODULE
    assert drawn in bundle.functions and "autograder" not in bundle.packages


@pytest.mark.parametrize("function", [np.sin, abs, np.linalg.norm, re.escape, np.random.rand])
def test_a_library_function_stays_an_import(tmp_path, function):
    bundle = Bundle(tmp_path / "assignments" / "week")
    name = bundle.add(function)
    assert run_bundle(bundle.source(), "<checks>")[name] is function
    assert bundle.functions == []


@pytest.mark.parametrize(
    "route",
    [
        "def answer(x): pass\nD = {'a': [answer]}\ndef f(x): return D",
        "def answer(x): pass\nf = functools.partial(answer, 1)",
        "def answer(x): pass\ndef f(x, g=answer): pass",
        "def answer(x): pass\nf = (lambda g: lambda x: g(x))(answer)",
        "def answer(x): return lambda y: x + y\nf = answer(1)",
        "@functools.cache\ndef answer(x): pass\nf = answer.__wrapped__",
        "def plain(g): return lambda x: g(x)\n@plain\ndef answer(x): pass\nf = answer",
        "def g(x): pass\nanswer = functools.cache(g)\ndef f(x): return answer(x)",
        "class answer: pass\nclass f(answer): pass",
        "class answer: pass\nA = answer()\ndef f(x): return A",
        "class answer:\n def fit(self): pass\nf = answer.fit",
    ],
)
def test_a_function_is_listed_by_whatever_route_it_is_given_away(tmp_path, route):
    with loaded(tmp_path, route) as (module, bundle):
        bundle.add(module.f)
    assert any(each is module.answer for each in bundle.functions)
    assert module.helper.unused not in bundle.functions


def test_the_source_does_not_depend_on_the_hash_seed(tmp_path):
    source = """
        @dataclasses.dataclass(frozen=True)
        class P: tags: frozenset = frozenset("abcdef")
        S = {"a", "b", "c", frozenset("xyz"), frozenset("uvw"), P(), helper.shift, helper.check}
        A = np.array([set("abcdef")])
        def f(x): return S, A
    """
    bundle = frozen(tmp_path, source)[2]
    program = (
        "import pathlib, written; from autograder.authoring.bundling import Bundle; "
        "b = Bundle(pathlib.Path.cwd()); b.add(written.f); print(b.source(), end='')"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=tmp_path / "assignments" / "week",
        env={**os.environ, "PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
        text=True,
    )
    assert output == bundle.source()


START = """
A, B, C = 1, 2, 3
L, D = [1], {"k": 1}
def g(x): return x
h = check = g
"""
STATEMENTS = [
    "{n} = {e}",
    "{n} *= 3",
    "L.append({e})",
    "D['k'] = {e}",
    "D.update(k={e})",
    "for {n} in range(2): L = L + [{e}]",
    "def setup():\n global {n}\n {n} = {e}\nsetup()",
    "from helper import C as {n}",
    "from helper import check as {f}",
    "helper.C = {e}",
    "{n} = int(np.random.default_rng().integers(99))",
    "def {f}(x): return x + {e}",
    "def {f}(x, {n}={e}, old={f}): return old(x) + {n} + helper.C",
    "def {f}(x):\n {n} = x\n return {e} + sum({n} + helper.C for {n} in L)",
    "{f} = lambda x: x * {e}",
    "{f} = (lambda {n}, old: lambda x: old(x) - {e})({e}, {f})",
    "{f} = functools.partial(lambda a, x: a + x, {e})",
    "@(lambda g, k={e}: functools.wraps(g)(lambda x: k * g(x)))\ndef {f}(x): return {e}",
    "class K:\n {n} = {e}\n def __call__(self, x, y={n}): return self.{n} + y + {e}\n{f} = K()",
    "@dataclasses.dataclass\nclass P:\n {n}: int = {e}\ndef {f}(x, P=P): return P().{n}",
    "def {f}(x):\n L.append(x)\n return len(L)",
    "def {f}(x):\n global {n}\n {n} += 1\n return {n}",
]
statements = st.builds(
    str.format,
    st.sampled_from(STATEMENTS),
    n=st.sampled_from("ABC"),
    f=st.sampled_from(["g", "h", "check"]),
    e=st.sampled_from(["5", "A", "B + C", "sum(L)", "D['k']", "helper.C", "helper.check(2)"]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(lines=st.lists(statements, max_size=8))
def test_a_random_module_is_frozen_exactly_or_refused(tmp_path_factory, lines):
    source = START + "\n".join(lines) + "\ndef f(x): return g(x), h(x), check(x), A, B, C, L, D"
    try:
        live, copy, _ = frozen(tmp_path_factory.mktemp("course"), source)
    except Refusal as refusal:
        assert "changes" in str(refusal) and re.search(r"L\.append\(x\)|\+= 1", source)
    else:
        assert len({repr(function(2)) for function in (live, copy, copy, live)}) == 1
