"""Erasure must have an answer for every stored text field. A new one fails here until it has."""

import msgspec
import pytest
from msgspec import Struct, inspect

from sentinel.erasure.fields import AUTHORSHIP, edited, parts_of, texts_in
from sentinel.erasure.text_match import MASK
from sentinel.schemas import codec
from tests.erasure.stored_text import ERASED, JSON_COLUMNS, KEPT
from tests.support.ledger import MARKER

TEXT_COLUMNS = """
    SELECT table_name || '.' || column_name FROM information_schema.columns
    WHERE table_schema = 'public' AND $1 <> '' AND column_name <> 'namespace'
      AND table_name !~ '^(_pogo|pgqueuer_)'
      AND udt_name !~ '^_?(int[248]|float[48]|numeric|bool|date|timestamptz|interval|uuid)$'
"""
ADVICE = "Make erasure reach each new field, or see that it holds no words, and then classify it."
OF_DECISIONS = ("decisions.answer", "reviews.review", "feedback.feedback")


def listed(*classes, columns):
    return sorted(
        f"{owner if columns else owner.__name__}.{name}"
        for one in classes
        for owner, names in one.items()
        if isinstance(owner, str) == columns
        for name in names.split()
    )


def text_fields(kind):
    for field in inspect.type_info(kind).fields:
        for part in parts_of(field.type):
            if isinstance(part, inspect.StructType):
                yield from text_fields(part.cls)
            elif isinstance(part, inspect.StrType | inspect.AnyType | inspect.BytesType):
                yield f"{kind.__name__}.{field.name}"


def filled(kind):
    """JSON of this type with every field present, and the marker in each text."""
    match kind:
        case inspect.StructType():
            return {field.name: filled(field.type) for field in kind.fields}
        case inspect.UnionType():
            return filled(next(one for one in kind.types if not isinstance(one, inspect.NoneType)))
        case inspect.Metadata():
            return filled(kind.type)
        case inspect.ListType():
            return [filled(kind.item_type)]
        case inspect.DictType():
            return {MARKER: [{MARKER: MARKER}]}
        case inspect.LiteralType():
            return kind.values[0]
        case inspect.DateTimeType() | inspect.CustomType():
            return "2026-03-04T00:00:00Z"
    return {inspect.StrType: MARKER, inspect.BoolType: False}.get(type(kind), 1)


def holding_the_marker(value, path=None):
    if isinstance(value, Struct):
        for name in value.__struct_fields__:
            yield from holding_the_marker(getattr(value, name), f"{type(value).__name__}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from holding_the_marker(item, path)
    elif MARKER in str(value):
        yield path


async def test_every_text_column_is_classified_once(sentinel):
    stored = sorted(name for (name,) in await sentinel.sql(TEXT_COLUMNS))

    assert stored == sorted([*listed(ERASED, KEPT, columns=True), *JSON_COLUMNS]), ADVICE


def test_every_text_field_of_stored_json_is_classified_once():
    of_decisions = {kind: " ".join(authors.values()) for kind, authors in AUTHORSHIP.items()}
    stored = sorted({name for kind in JSON_COLUMNS.values() for name in text_fields(kind)})

    assert stored == listed(ERASED, KEPT, of_decisions, columns=False), ADVICE


@pytest.mark.parametrize("column", OF_DECISIONS)
@pytest.mark.parametrize("replacement", [None, MASK])
def test_an_edit_reaches_all_but_the_kept_fields_and_leaves_a_valid_record(column, replacement):
    kind = JSON_COLUMNS[column]
    record = codec.decode(msgspec.json.encode(filled(inspect.type_info(kind))), kind)
    kept = listed(
        {one: authors.get("kept", "") for one, authors in AUTHORSHIP.items()}, columns=False
    )

    left = edited(record, lambda _text: replacement)

    assert set(holding_the_marker(left)) <= set(kept)
    assert codec.decode(codec.encode(left), kind) == left


def test_a_field_that_nobody_classified_is_erased():
    class Unheard(Struct):
        aside: str

    assert [text.value for text in texts_in(Unheard(MARKER))] == [MARKER]
    assert edited(Unheard(MARKER), lambda _text: None) == Unheard("")
