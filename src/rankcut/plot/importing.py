"""Import matplotlib even if ``MPLBACKEND`` holds a name that it refuses."""

import os
import sys
from importlib import import_module

try:
    import_module("matplotlib")
except ValueError:
    if "MPLBACKEND" not in os.environ:
        raise
    # The failed import leaves submodules that point at a dead package.
    for _name in [name for name in sys.modules if name.startswith("matplotlib.")]:
        del sys.modules[_name]
    _refused = os.environ.pop("MPLBACKEND")
    try:
        import_module("matplotlib")
    finally:
        os.environ["MPLBACKEND"] = _refused
