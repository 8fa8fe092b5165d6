"""Markdown, maths, code and displayed HTML as inert HTML that needs no network."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable
from functools import lru_cache

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from .text import printable

# Longer cells are shown as plain text: they are data, and parsing them would be slow.
MAX_FORMATTED = 20_000
_MAX_FORMULA = 2000

_MATHML = """annotation math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom
    mprescripts mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder
    munderover semantics"""
_MATHML_ATTRIBUTES = """accent accentunder depth display displaystyle form height largeop
    linethickness lspace mathvariant maxsize minsize movablelimits rspace scriptlevel stretchy style
    symmetric voffset width"""
_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,")
_IMAGE_TAG = re.compile(
    r"""<img\s[^<>]{0,300}?\bsrc=(?:"([^"<>]+)"|'([^'<>]+)'|([^\s"'<>]+))[^<>]{0,300}>""", re.I
)
_SOURCE = re.compile(r"""(?<= src=["'])[^"']*""")
# Comments, strings, numbers, keywords and functions' names, by their classes in page.css.
# Pygments is ten times slower, which would be a twentieth of the time to grade a plain class.
_TOKEN = re.compile(
    r"(?P<c>#[^\n]*)"
    r"|(?P<s>(?P<long>\"{3}|'{3})(?:\\.|.)*?(?:(?P=long)|\Z)"
    r"|(?P<short>[\"'])(?:\\.|[^\n])*?(?:(?P=short)|$))"
    r"|\b(?P<n>\d[\w.]*)"
    rf"|\b(?P<k>{'|'.join(keyword.kwlist)})\b"
    r"|(?<=\bdef )(?P<f>\w+)",
    re.S | re.M,
)


def _keep_attribute(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if _IMAGE.match(value) else None
    if attribute == "href":
        return value if value.startswith(("http://", "https://", "mailto:")) else None
    return value


_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"details", "summary"} | set(_MATHML.split()),
    attributes={
        "a": {"href"},
        "img": {"src", "alt", "width"},
        "ol": {"start"},
        **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()},
    },
    attribute_filter=_keep_attribute,
    filter_style_properties={
        "color",
        "justify-items",
        "padding-left",
        "padding-right",
        "text-align",
    },
    url_schemes={"data", "http", "https", "mailto"},
)
_latex = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)


def _typeset(latex: str, display: bool) -> str:
    try:
        if len(latex) <= _MAX_FORMULA:
            return _latex.convert_with_local_state(latex, displaystyle=display)
    except LatexError:
        pass
    return f"<code>{escape(latex)}</code>"


def _parser(*, html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
    parser.use(
        dollarmath_plugin,
        double_inline=True,
        allow_labels=False,
        renderer=lambda latex, options: _typeset(latex, options["display_mode"]),
    )
    return parser.use(amsmath_plugin, renderer=lambda latex: _typeset(latex, True))


_PARSERS = {True: _parser(html=True), False: _parser(html=False)}


def sanitise(html: str, image: Callable[[str], str | None] | None = None) -> Markup:
    """Make HTML inert. `image` turns a picture's file name into a data URI."""
    if image is not None:
        html = _SOURCE.sub(lambda name: image(name[0]) or name[0], html)
    return Markup(_cleaner.clean(printable(html)))


def preformatted(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(printable(text))


def markdown(
    source: str, *, trusted: bool = False, image: Callable[[str], str | None] | None = None
) -> Markup:
    """Render markdown. HTML in it is shown as text, unless the markdown is `trusted`."""
    if len(source) > MAX_FORMATTED:
        return preformatted(source)
    if image is None or not ("![" in source or "<img" in source):
        return _plain_markdown(source, trusted)
    source = source if trusted else images_as_markdown(source)
    return sanitise(_PARSERS[trusted].render(printable(source)), image)


def images_as_markdown(source: str) -> str:
    """Turn <img> tags into markdown, so that they work though a student's HTML is shown as text."""
    return _IMAGE_TAG.sub(lambda tag: f"![]({tag[tag.lastindex or 0].replace(' ', '%20')})", source)


def latex(source: str) -> Markup:
    """LaTeX output, which is text with formulas in it, or else one bare formula."""
    has_formulas = "$" in source or source.lstrip().startswith(r"\begin")
    return markdown(source if has_formulas else f"$${source}$$")


@lru_cache(maxsize=512)
def _plain_markdown(source: str, trusted: bool) -> Markup:
    return sanitise(_PARSERS[trusted].render(printable(source)))


@lru_cache(maxsize=512)
def code(source: str) -> Markup:
    if len(source) > MAX_FORMATTED:
        return preformatted(source)
    text = printable(source).replace("&", "&amp;").replace("<", "&lt;")
    coloured = _TOKEN.sub(lambda token: f'<span class="{token.lastgroup}">{token[0]}</span>', text)
    return Markup(f'<pre class="code">{coloured}</pre>')
