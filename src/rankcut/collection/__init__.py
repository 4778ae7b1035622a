"""Several evaluations, and how they relate."""

from rankcut.collection.collection import Collection

__all__ = ["Collection"]
