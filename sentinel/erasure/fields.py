"""Every text field of a decision's records, by who wrote it, and the one way to edit them all."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct, inspect, structs

from sentinel.erasure.text_match import MASK
from sentinel.schemas.decision import (
    Answer,
    Citation,
    DecisionWarning,
    HistoryEntry,
    Recurrence,
    RejectedCitation,
)
from sentinel.schemas.memory import Passage
from sentinel.schemas.recall import RecallOptions
from sentinel.schemas.review import (
    Correction,
    CorrectionCitation,
    GivenFeedback,
    Review,
    RulingClause,
)

S = TypeVar("S", bound=Struct)

# `asked` is the asker's, `generated` the model's or the engine's, `remark` a reviewer's or a
# reader's, and `copied` a memory's. A `named_id` is an id that the model may have made up. What is
# `kept` holds only ids, names and fixed words.
Authorship = Literal["asked", "generated", "remark", "copied", "named_id", "kept"]

AUTHORSHIP: dict[type[Struct], dict[Authorship, str]] = {
    Answer: {
        "asked": "question facts incident_id",
        "generated": "summary recommendation tradeoffs governance_flags conditions",
        "kept": "id asked_by asked_via model follows answered_by",
    },
    RecallOptions: {"asked": "tags", "kept": "scopes"},
    Citation: {
        "copied": "quote clause title heading lead_in",
        "generated": "claim",
        "kept": "memory_id",
    },
    RejectedCitation: {"generated": "quote claim detail", "named_id": "memory_id"},
    DecisionWarning: {"generated": "detail sentence clause", "named_id": "memory_id"},
    HistoryEntry: {"copied": "excerpt source title", "kept": "id"},
    Passage: {"copied": "text heading lead_in"},
    Recurrence: {"kept": "decision_ids note"},
    Review: {"remark": "rationale share", "kept": "by reopened_because"},
    Correction: {"remark": "summary recommendation conditions"},
    CorrectionCitation: {"copied": "quote", "kept": "memory_id"},
    RulingClause: {"copied": "quote clause title heading lead_in", "kept": "memory_id"},
    GivenFeedback: {"remark": "note", "kept": "by"},
}
# A mask can be longer than what it hides, and a stored field must keep within its limit.
_SHORTEST_LIMIT = 200


class StoredText(NamedTuple):
    """One string of a record. `memory_id` and `version` say which memory it is of or about."""

    value: str
    author: Authorship
    memory_id: str | None
    version: int | None


# None removes the text.
Edit = Callable[[StoredText], str | None]


class _Field(NamedTuple):
    """`author` is None for a field that holds structs. `blank` takes the place of removed text."""

    name: str
    author: Authorship | None
    blank: object


def _authorship_of(kind: type[Struct], name: str) -> Authorship | None:
    listed = AUTHORSHIP.get(kind, {}).items()
    return next((author for author, names in listed if name in names.split()), None)


def texts_in(*records: Struct) -> list[StoredText]:
    """List every string in these records that erasure may take."""
    found: list[StoredText] = []

    def note(text: StoredText) -> str:
        found.append(text)
        return text.value

    for record in records:
        edited(record, note)
    return found


def edited(record: S, edit: Edit, about: tuple[str | None, int | None] = (None, None)) -> S:
    """Return the record with each of its texts as `edit` gives it, or itself if none changed."""
    memory_id = (
        record.id if isinstance(record, HistoryEntry) else getattr(record, "memory_id", None)
    )
    if memory_id:
        about = (memory_id, getattr(record, "version", None))
    changes: dict[str, Any] = {}
    for name, author, blank in _fields_of(type(record)):
        if not (old := getattr(record, name)):
            continue
        if author:
            new = _edited_value(old, author, edit, about) or blank
        elif isinstance(old, list):
            items = (edited(item, edit, about) for item in old)
            new = [item for item in items if not isinstance(item, Passage) or item.text]
        else:
            new = edited(old, edit, about)
        if new != old:
            changes[name] = new
    if changes.keys() & {"quote", "text"} and "start" in record.__struct_fields__:
        changes |= {"start": 0, "end": 0}
    return structs.replace(record, **changes) if changes else record


def _edited_value(
    value: Any, author: Authorship, edit: Edit, about: tuple[str | None, int | None]
) -> Any:
    def one(string: str) -> str | None:
        new = edit(StoredText(string, author, *about))
        return new and new[: max(len(string), _SHORTEST_LIMIT)]

    if isinstance(value, str):
        return one(value)
    if isinstance(value, list):
        return [new for new in map(one, value) if new is not None]
    return _edited_json(value, one)


def _edited_json(value: Any, edit: Callable[[str], str | None]) -> Any:
    if isinstance(value, dict):
        items = ((edit(key), _edited_json(item, edit)) for key, item in value.items())
        return {key: item for key, item in items if key is not None}
    if isinstance(value, list):
        return [_edited_json(item, edit) for item in value]
    new = None if value is None else edit(str(value))
    return value if new == str(value) else new


@cache
def _fields_of(kind: type[Struct]) -> list[_Field]:
    described = inspect.type_info(kind)
    assert isinstance(described, inspect.StructType)
    fields = []
    for field in described.fields:
        parts = list(parts_of(field.type))
        if any(isinstance(part, inspect.StructType) for part in parts):
            fields.append(_Field(field.name, None, None))
        elif any(isinstance(part, inspect.StrType | inspect.AnyType) for part in parts):
            # A field that nobody has classified is erased, never kept.
            author = _authorship_of(kind, field.name) or "generated"
            if author != "kept":
                fields.append(_Field(field.name, author, _blank(kind, field.name, parts)))
    return fields


def parts_of(kind: inspect.Type) -> Iterator[inspect.Type]:
    """Yield a type and the types inside it, without entering structs."""
    yield kind
    inner = [getattr(kind, name, None) for name in ("type", "item_type", "key_type", "value_type")]
    for part in [
        *filter(None, inner),
        *getattr(kind, "types", ()),
        *getattr(kind, "item_types", ()),
    ]:
        yield from parts_of(part)


def _blank(kind: type[Struct], name: str, parts: list[inspect.Type]) -> object:
    # A review with no rationale would read as no verdict.
    if (kind, name) == (Review, "rationale"):
        return ""
    if any(isinstance(part, inspect.NoneType) for part in parts):
        return None
    if any(isinstance(part, inspect.ListType) for part in parts):
        return []
    return MASK if any(getattr(part, "pattern", None) for part in parts) else ""
