"""Turn an error that must be raised into an answer."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import Any


def raises(
    kind: type[Exception], function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> str:
    """Words for what `function(*args, **kwargs)` did. A subclass of `kind` counts as `kind`."""
    try:
        function(*args, **kwargs)
    except NotImplementedError:
        # An unwritten answer must not pass for one that refuses its input.
        raise
    except kind:
        return f"raised {kind.__name__}"
    except Exception as error:
        known = (each for each in type(error).__mro__ if each is vars(builtins).get(each.__name__))
        return f"raised {next(known).__name__}"
    return "raised nothing"
