"""The API reference: one page, with no script, from the OpenAPI document."""

import json
import re
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from sentinel.api.browser.declarations import type_of
from sentinel.api.browser.files import source
from sentinel.api.browser.operations import Operation, all_operations
from sentinel.api.endpoints import PREFIX
from sentinel.api.reference import examples
from sentinel.schemas.schema import Schema
from sentinel.text.templates import templates_of

_FOLDER = Path(__file__).parent
_FIRST_TAGS = ("decisions", "memories", "access")
_LIMITS = {
    "minimum": "at least {:,}",
    "exclusiveMinimum": "above {:,}",
    "maximum": "at most {:,}",
    "maxLength": "at most {:,} characters",
    "maxItems": "at most {:,} items",
}


def reference_page(document: Schema) -> str:
    schemas = document["components"]["schemas"]
    by_tag: dict[str, list[Operation]] = {tag: [] for tag in _FIRST_TAGS}
    by_id = {one.spec["operationId"]: one for one in all_operations(document)}
    for one in by_id.values():
        by_tag.setdefault(one.spec["tags"][0], []).append(one)
    markdown = MarkdownIt("js-default")
    templates = templates_of(
        "sentinel.api",
        "reference",
        prose=lambda text: Markup(markdown.renderInline(" ".join(text.split()))),
        type=lambda schema: _linked_type(schema, schemas),
        meaning=_meaning,
        limits=_limits,
        curl_example=lambda one: examples.curl_example(one, by_id),
        javascript_example=lambda one: examples.javascript_example(one, by_id),
        answer_example=examples.answer_example,
    )
    return templates.get_template("reference.html").render(
        info=document["info"], by_tag=by_tag, schemas=schemas, prefix=PREFIX
    )


def reference_styles() -> str:
    return source("decision.css") + (_FOLDER / "reference.css").read_text(encoding="utf-8")


def _linked_type(schema: Schema, schemas: dict[str, Schema]) -> Markup:
    link = Markup('<a href="#type-{0}">{0}</a>')
    parts = re.split(r'("[^"]*"|\w+)', type_of(schema))
    return Markup().join(link.format(part) if part in schemas else escape(part) for part in parts)


def _meaning(schema: Schema) -> str:
    return " ".join(one.get("description", "") for one in [schema, *schema.get("anyOf", ())])


def _limits(schema: Schema) -> str:
    notes = [
        wording.format(option[keyword])
        for option in [schema, *schema.get("anyOf", ())]
        for keyword, wording in _LIMITS.items()
        if keyword in option
    ]
    if schema.get("default") not in (None, [], {}):
        notes.append(f"default {json.dumps(schema['default'])}")
    return ", ".join(notes)
