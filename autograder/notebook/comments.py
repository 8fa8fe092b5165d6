"""A cell's code without its comments, so that correcting one is known to change no score."""

from __future__ import annotations

import io
import tokenize


def without_comments(source: str) -> str:
    """And without blank lines. A cell that is not Python, such as `%%bash`, is left as it is."""
    if source.lstrip().startswith("%%"):
        return source
    lines = source.split("\n")
    dropped = set()
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            row, column = token.start[0] - 1, token.start[1]
            if token.type in (tokenize.COMMENT, tokenize.NL):
                code = lines[row][:column]
                if not code.strip():
                    dropped.add(row)
                # With no space before it, `#` may be part of a shell command's argument.
                elif code[-1].isspace():
                    lines[row] = code.rstrip()
    except (SyntaxError, tokenize.TokenError):
        return source
    return "\n".join(line for row, line in enumerate(lines) if row not in dropped).rstrip()
