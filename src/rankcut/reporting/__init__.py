"""The report: one offline page on which the cut can be moved."""

from rankcut.reporting.page import Report, report

__all__ = ["Report", "report"]
