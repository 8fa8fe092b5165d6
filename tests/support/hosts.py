"""Other hosts than this one, as a fork server would find them."""

import contextlib
import tempfile
from pathlib import Path

import pytest

_LANDLOCK = """
import sys

class Patch:
    def find_spec(self, name, path=None, target=None):
        if name.endswith(".sandbox.mounts"):
            landlock = sys.modules[name.replace("mounts", "landlock")]
            {}

sys.meta_path.insert(0, Patch())
"""
_REFUSE = """
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule({}, {!r})
rules.load()
"""
NO_NAMESPACES = _REFUSE.format("pyseccomp.ERRNO(errno.EPERM)", "unshare")
NO_LANDLOCK = _REFUSE.format("pyseccomp.ERRNO(errno.ENOSYS)", "landlock_create_ruleset")
NO_LISTENER = _REFUSE.format("pyseccomp.NOTIFY", "acct")
LANDLOCK_1 = _LANDLOCK.format("landlock.version = lambda: 1")
# It reports version 6, and refuses the scopes that came with that.
RHEL_9 = _LANDLOCK.format(
    "create = landlock._create; landlock.version = lambda: 6; "
    "landlock._create = lambda rights, scopes: create(rights, scopes and 1 << 40)"
)


@contextlib.contextmanager
def host(*traits, import_path=()):
    """Each Python that is started meanwhile first runs `traits`, if it is a fork server."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        program = f"import sys\nif 'sandbox.server' in sys.orig_argv[-1]: exec({''.join(traits)!r})"
        Path(folder, "sitecustomize.py").write_text(program)
        patch.setenv("PYTHONPATH", ":".join(map(str, [folder, *import_path])))
        yield
