"""Pack the running mlgrader as a wheel, for hosts that must install it. It is on no index."""

from __future__ import annotations

import base64
import hashlib
import io
import time
import zipfile
from importlib import metadata
from pathlib import Path

from ..engine.submission import Files
from ..sandbox.paths import OUR_HOME, OUR_PACKAGES


def as_zip(files: Files, executable: tuple[str, ...] = ()) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            # Unix, even on Windows, or the modes would be ignored.
            member.create_system = 3
            member.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def own_wheel() -> tuple[str, bytes]:
    """The file's name and content. An installed package has no sources to build one from."""
    installed = metadata.distribution("mlgrader")
    stem = f"mlgrader-{installed.version}"
    files = {
        path.relative_to(OUR_HOME).as_posix(): path.read_bytes()
        for package in OUR_PACKAGES
        for path in sorted((OUR_HOME / package).rglob("*"), key=Path.as_posix)
        if path.is_file() and "__pycache__" not in path.parts
    }
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    return f"{stem}-py3-none-any.whl", as_zip(files)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
