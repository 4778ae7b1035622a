"""The findings as one HTML page."""

import base64
import json
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import jinja2

from rankcut.errors import quietly
from rankcut.findings.findings import Findings
from rankcut.metrics.registry import METRICS
from rankcut.reporting.charts import Painter
from rankcut.reporting.content import Block, Content
from rankcut.reporting.document import Document
from rankcut.reporting.page_tables import Tables
from rankcut.support import text


def _printable(value: Any) -> Any:
    """Our own markup is of a subclass of str, and passes as it is."""
    if type(value) is not str:
        return value
    return text.in_order(value if value.isprintable() else text.printable(value))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rankcut.reporting", "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_printable,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _packed(data: Any) -> str:
    """As JSON, deflated, in base 64: a fifth of the size."""
    written = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(written.encode())).decode()


def as_html(findings: Findings) -> str:
    with quietly():
        page = Content(findings)
    data = {
        "models": [one.for_script() for one in page.stops],
        "marks": page.painter.marks,
        "recipes": page.tables.recipes,
    }
    template = _TEMPLATES.get_template("page.html")
    return template.render(findings=findings, page=page, data=_packed(data), metrics=METRICS)


def document_as_html(document: Document, charts: Sequence["partial[Any]"]) -> str:
    """A page with no cut to move."""
    with quietly():
        pictures = [Painter([]).draw(one.func, *one.args, **one.keywords) for one in charts]
    tables = Tables()
    found = Block(pictures=pictures, tables=[*map(tables.add, document.listings)])
    return _TEMPLATES.get_template("document.html").render(document=document, found=found)
