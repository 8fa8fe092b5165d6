"""Files that hold what people read, word for word."""

import os


def golden(path, text):
    """The file's text. With UPDATE_GOLDEN set, `text` is written there first."""
    if os.environ.get("UPDATE_GOLDEN"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
    return path.read_text("utf-8")
