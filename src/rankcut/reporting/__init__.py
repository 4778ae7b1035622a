"""The report, and each format of its findings: text, JSON and the page."""
