"""Import matplotlib even if ``MPLBACKEND`` holds a name that it refuses."""

import os
import sys
from importlib import import_module

try:
    import_module("matplotlib")
except ValueError:
    if "MPLBACKEND" not in os.environ:
        raise
    # The failed import leaves submodules that point at a dead package. Compiled ones must stay.
    for _name, _module in [*sys.modules.items()]:
        if _name.startswith("matplotlib.") and getattr(_module, "__file__", "").endswith(".py"):
            del sys.modules[_name]
    _refused = os.environ.pop("MPLBACKEND")
    try:
        import_module("matplotlib")
    finally:
        os.environ["MPLBACKEND"] = _refused
