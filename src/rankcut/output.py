"""Write an output file whole or not at all."""

import os
from pathlib import Path

from rankcut.errors import InputError


def write_whole(path: str | os.PathLike[str], content: bytes) -> Path:
    """Write beside ``path`` and rename, so that a failure leaves any earlier file as it was."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".rankcut-{os.urandom(8).hex()}.partial")
    try:
        try:
            partial.write_bytes(content)
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error
    return Path(path)
