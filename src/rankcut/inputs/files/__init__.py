"""Files of scores as people save them: each is read right, or refused with the cause."""

from rankcut.inputs.files.paths import input_paths

__all__ = ["input_paths"]
