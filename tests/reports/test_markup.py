"""Code on a page."""

import html
import re

from hypothesis import given
from hypothesis import strategies as st

from autograder.reports.markup import code


def spans(source):
    return re.findall(r'<span class="(\w)">(.*?)</span>', code(source), re.S)


def test_code_is_coloured():
    source = 'def fit(x2):  # if "a"\n    """One\n    # two."""\n    return "\\"#" if x2 < 1e3 else \'open\nNone'
    assert spans(source) == [
        ("k", "def"),
        ("f", "fit"),
        ("c", '# if "a"'),
        ("s", '"""One\n    # two."""'),
        ("k", "return"),
        ("s", '"\\"#"'),
        ("k", "if"),
        ("n", "1e3"),
        ("k", "else"),
        ("s", "'open"),
        ("k", "None"),
    ]


@given(st.lists(st.sampled_from([*"\"'\\#\n <>&;1", '"""', "def ", "if", "&lt;", "</pre>"])))
def test_colouring_changes_no_text(pieces):
    source = "".join(pieces)
    inside = re.sub(
        r'<span class="\w">|</span>', "", str(code(source))[len('<pre class="code">') : -6]
    )
    assert "<" not in inside and html.unescape(inside) == source
