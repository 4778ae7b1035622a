"""Write an output file whole or not at all."""

import os
from collections.abc import Collection
from pathlib import Path

from rankcut.errors import InputError


def suffix_among(path: str | os.PathLike[str], known: Collection[str]) -> str:
    """The suffix picks the format, so that a file of another kind is never written over."""
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise InputError(f"The output must end in {', '.join(known)}; got {Path(path).name}.")
    return suffix


def check_writable(path: str | os.PathLike[str]) -> None:
    """A rename asks only the folder's leave, and so would replace a read-only file."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(
            f"Cannot write {os.fspath(path)}: the folder {Path(path).parent} does not exist."
        )
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {os.fspath(path)}: it is read-only. Choose another name.")


def write_whole(path: str | os.PathLike[str], content: bytes) -> Path:
    """Write beside ``path`` and rename, so that a failure leaves any earlier file as it was."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".rankcut-{os.urandom(8).hex()}.partial")
    try:
        check_writable(path)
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
