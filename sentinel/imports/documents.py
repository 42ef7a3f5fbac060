"""A policy, decision record or post-mortem as one memory."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sentinel.errors import TooLargeError
from sentinel.imports import file_dates, ids
from sentinel.imports.categories import category_of_titles
from sentinel.imports.cells import clean_text, label_of, name_of, number_in, sentence
from sentinel.imports.column_names import REVISED
from sentinel.imports.files import MIB, InputFile, printable
from sentinel.imports.options import ImportOptions, Role
from sentinel.imports.outline import Outline, outline_of
from sentinel.imports.scales import stated_level
from sentinel.imports.source import Mapping, NothingToImportError, Skipped
from sentinel.imports.text_files import read_text
from sentinel.schemas.fields import MAX_MEMORY_CHARACTERS, Category
from sentinel.text import dates
from sentinel.text.severity import level_of_rank

MAX_TEXT_BYTES = 4 * MIB
RECORD_NUMBER = re.compile(
    r"(?:adr[-_ ]?)?(\d{1,5})(?![-_.]\d\d[-_.]\d\d)(?:[-_. ]|$)", re.IGNORECASE
)
_FORMATS = {
    ".pdf": "pdf",
    ".docx": "word",
    ".txt": "text",
    ".text": "text",
    ".rst": "text",
    ".adoc": "text",
}
_NAMELESS = frozenset({"index", "readme", "_index"})
_FIELDS: dict[Role, list[str]] = {
    "date": [
        *("incident date", "date of incident", "occurred at", "occurred", "decision date"),
        *("effective date", "effective from", "effective", "date", "last updated", "updated"),
        *("last modified", "lastmod", "last revised", "revision date", "date approved"),
        *("approval date", "approved on", "approved", "adopted", "published", "issue date"),
        *("issued", "start time", "started", "created", "created at", "last reviewed"),
    ],
    "severity": ["severity", "sev", "severity level", "risk level", "risk", "priority", "impact"],
    "status": ["status", "state"],
    "owner": ["owner", "policy owner", "deciders", "decision makers", "author", "authors"],
}


@dataclass(frozen=True)
class Document:
    """`fields` are those of its memory; `claims` are its words on superseding."""

    fields: dict[str, Any]
    mapping: Mapping
    left_out: list[Skipped]
    status: str
    claims: str


def read_document(file: InputFile, options: ImportOptions) -> Document:
    kind = _FORMATS.get(file.suffix, "markdown")
    text, encoding, left_out = _text_of(file, kind, options)
    outline = outline_of(text, is_markdown=kind == "markdown")
    stem = ids.without_copy_mark(file.stem)
    is_nameless = stem.lower() in _NAMELESS
    folder = printable(file.path.absolute().parent.name)
    title = outline.title or label_of((folder if is_nameless else stem).replace("-", " "))
    category = _category(outline, stem, [title, stem, folder])
    names = _field_names(outline, options)
    values = {role: outline.fields[name] for role, name in names.items()}

    written = dates.first_date(values.get("date") or stem.replace("_", " ")[:255])
    if not written and category == "incident":
        written = dates.first_date(title)
    evidence = file_dates.OrderEvidence(options.date_order)
    evidence.add(written or "", f"{file.name}, {names.get('date', 'its name')}")
    evidence.add_hints(outline.fields.values())
    order = evidence.order()
    moment = dates.parse_date(written or "", order)

    severity = values.get("severity", "").partition("\n")[0]
    rank = number_in(severity) if category == "incident" else None
    # MADR's date is that of the last edit; Nygard's, and an incident's, stay as they are.
    has_fixed_date = not REVISED.search(names.get("date", "")) and (
        category != "decision" or "status" in outline.headings
    )
    name = ids.family_of(title) if is_nameless else stem
    fields = {
        "id": _document_id(name, title, category, moment if has_fixed_date else None, options),
        "text": _memory_text(title, outline),
        "category": category,
        "occurred_at": file_dates.in_zone(moment, options),
        "risk_level": stated_level(severity, options)
        or (None if rank is None else level_of_rank(rank)),
        "source": f"{title} ({stem}{file.suffix})" if is_nameless else f"{stem}{file.suffix}",
    }
    mapping = Mapping(
        format=kind,
        encoding=encoding,
        columns=names,
        date_order=order,
        category=options.category or category,
    )
    claims = [
        f"{name} {value}"
        for name, value in outline.fields.items()
        if name.startswith(("supersede", "replace"))
    ]
    status = values.get("status", "")
    return Document(
        fields, mapping, left_out, status, "\n".join([status, *claims, *_claim_lines(outline)])
    )


def _text_of(
    file: InputFile, kind: str, options: ImportOptions
) -> tuple[str, str | None, list[Skipped]]:
    encoding = None
    left_out: list[Skipped] = []
    if kind == "pdf":
        from sentinel.imports.pdf import pdf_text

        text, left_out = pdf_text(file)
    elif kind == "word":
        from sentinel.imports.word import word_text

        text = word_text(file)
    else:
        text, encoding = read_text(file, options, MAX_TEXT_BYTES)
    if len(text) > MAX_MEMORY_CHARACTERS:
        raise TooLargeError(
            f"{file.name}: Longer than {MAX_MEMORY_CHARACTERS:,} characters. Split it."
        )
    if not (text := "\n".join(line.rstrip() for line in clean_text(text).split("\n"))):
        raise NothingToImportError(f"{file.name}: The file is empty.")
    return text, encoding, left_out


def _field_names(outline: Outline, options: ImportOptions) -> dict[Role, str]:
    names: dict[Role, str] = {}
    for role, usual in _FIELDS.items():
        wanted = [name_of(options.columns[role])] if role in options.columns else usual
        for name in wanted:
            value = outline.fields.get(name, "") if name else ""
            first_line = value.partition("\n")[0]
            if role == "date":
                value = dates.first_date(value) or ""
            elif role == "severity" and not (
                stated_level(first_line, options) or name.startswith("sev")
            ):
                continue
            if value:
                names[role] = name
                break
    return names


def _category(outline: Outline, stem: str, titles: list[str]) -> Category:
    headings = set(outline.headings)
    for name in ("category", "type"):
        if stated := category_of_titles([outline.front_matter.get(name, "")]):
            return stated
    if outline.front_matter.get("policy") == "true":
        return "policy"
    is_decision_record = "decision outcome" in headings or (
        "decision" in headings and ("status" in outline.fields or "context" in headings)
    )
    if is_decision_record:
        return "decision"
    if "timeline" in headings and any(
        re.search("root cause|impact|lessons", each) for each in headings
    ):
        return "incident"
    if RECORD_NUMBER.match(stem) and re.match(
        "accepted|proposed|rejected|deprecated|superseded",
        outline.fields.get("status", ""),
        re.IGNORECASE,
    ):
        return "decision"
    return category_of_titles(titles) or "note"


def _memory_text(title: str, outline: Outline) -> str:
    first_line, _, rest = outline.body.partition("\n")
    body = outline.body
    if " ".join(first_line.strip("#*_ \t").split()) == title:
        body = re.sub(r"^={3,}\n", "", rest).strip()
    details = [
        sentence(label_of(name), value)
        for name, value in outline.front_matter.items()
        if value and name_of(name) != "title"
    ]
    return "\n\n".join(filter(None, [title, body, "\n".join(details)]))


def _claim_lines(outline: Outline) -> list[str]:
    pattern = r"^[-*>_ ]{0,6}(?:this \w+ (?:is |was |has been )?)?supersede[sd].*"
    return re.findall(pattern, outline.body, re.IGNORECASE | re.MULTILINE)


def _document_id(
    name: str, title: str, category: Category, moment: datetime | None, options: ImportOptions
) -> str:
    """The folder plays no part, so that a document has one id however it is reached."""
    if category == "policy":
        # A policy's editions are one memory; two post-mortems with one title are two.
        name, told_apart_by = ids.family_of(name), ids.family_of(title)
    else:
        is_numbered = RECORD_NUMBER.match(name) and len(name_of(name).split()) > 2
        told_apart_by = f"{'' if is_numbered else title} {moment.date() if moment else ''}"
    own = f"{ids.slug(name)[:45] or 'document'}.{ids.digest(name, told_apart_by)}"
    return ids.named_id(options.source_name, own) if options.source_name else own
