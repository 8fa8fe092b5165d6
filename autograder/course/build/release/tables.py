"""Read a released file as data, to compare it with held-out labels."""

from __future__ import annotations

import io
import re
import warnings

import numpy as np

_TEXT_TABLE = re.compile(r"\.(csv|tsv|txt)(\.(gz|bz2|xz))?( in |$)", re.I)


def as_table(name: str, data: bytes) -> object:
    """None if it is no table. An .npz is an archive of .npy files."""
    import pandas as pd

    try:
        if data.startswith(b"\x93NUMPY"):
            return np.load(io.BytesIO(data))
        if _TEXT_TABLE.search(name):
            start = data[:4096].decode("latin-1")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return pd.read_csv(
                    io.BytesIO(data),
                    sep=max(",\t;", key=start.count),
                    on_bad_lines="skip",
                    encoding_errors="replace",
                )
    except (ValueError, EOFError):
        pass
    return None
