"""Reads a policy, decision record or post-mortem, with what it says about itself."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sentinel.errors import TooLargeError
from sentinel.imports import field_names, ids
from sentinel.imports.categories import category_of_titles
from sentinel.imports.cells import clean_text, label_of, name_of, number_in, sentence
from sentinel.imports.column_names import REVISED
from sentinel.imports.document_dates import dates_of
from sentinel.imports.exports import NOTION_ID
from sentinel.imports.files import InputFile
from sentinel.imports.formats.blocks import SCAN, Content, refuse_long_text
from sentinel.imports.formats.text import read_marked_up_text
from sentinel.imports.options import ImportOptions, Role
from sentinel.imports.outline import Outline, outline_of
from sentinel.imports.scales import stated_level
from sentinel.imports.source import DOCUMENT_FORMATS, Mapping, NothingToImportError, Skipped
from sentinel.schemas.fields import Category, RiskLevel
from sentinel.text.dates import first_date
from sentinel.text.severity import level_of_rank

State = Literal["in_force", "draft", "withdrawn", "superseded"]

_NAMELESS = frozenset({"index", "readme", "_index"})
_STATES: dict[State, str] = {
    "withdrawn": "withdrawn|retired|obsolete|archived|rescinded|revoked|repealed|expired|deprecated"
    "|cancell?ed|inactive|(?:no longer|not) in (?:force|effect|use)",
    "superseded": "super[sc]eded|replaced",
    "draft": "draft|proposed|for (?:comment|consultation)|(?:pending|awaiting) approval",
}
_CLAIM = re.compile(
    r"^[-*>_ ]{0,6}(?:this \w+ (?:is |was |has been )?)?supersede[sd].*"
    r"|(?:\bthis (?:\w+ ){1,4}?|(?<=\. )it )(?:supersedes|replaces|(?:superseded|replaced) by)\b"
    r"(?:[^\n.]|\.(?=\S)|\n(?=[a-z])){1,300}",
    re.IGNORECASE | re.MULTILINE,
)
_MANY = re.compile(r"\b(?:index|archive)\b|[^s]s$", re.IGNORECASE)
_A_RULE = re.compile(r"\b(?:must|shall|may not|prohibited|forbidden)\b")
_DAY_OF_A_RECORD = ("date", "incident date", "decision date", "effective date")


@dataclass(frozen=True, kw_only=True)
class Document:
    """A document's text, and the facts that decide which of its editions is in force.

    `name` is what it is filed under, and `claims` are its words on superseding. Its date
    `is_fixed` unless it moves with each edit.
    """

    title: str
    text: str
    name: str
    source: str
    category: Category
    risk_level: RiskLevel | None
    effective_at: datetime | None
    date_is_fixed: bool
    ends_at: datetime | None
    status: str
    state: State
    version: str
    claims: str
    mapping: Mapping
    left_out: list[Skipped]


def read_document(file: InputFile, options: ImportOptions) -> Document:
    kind = DOCUMENT_FORMATS[file.suffix]
    content = _content_of(file, kind, options)
    outline = outline_of(content, is_markdown=kind == "markdown")
    stem = ids.without_copy_mark(file.stem)
    is_nameless = stem.lower() in _NAMELESS
    filed_as = NOTION_ID.sub("", (is_nameless and file.folder_name) or stem)
    title = outline.title or label_of(filed_as.replace("-", " "))
    category = _category(outline, file, stem, title)
    dates = dates_of(outline, file.name, stem, title, options.category or category, options)

    names = _field_names(outline, options)
    values = {role: outline.fields[name] for role, name in names.items()}
    severity = values.get("severity", "").partition("\n")[0]
    rank = number_in(severity) if category == "incident" else None
    status = values.get("status", "")
    versions = [outline.fields.get(name, "") for name in field_names.VERSION]
    version = re.search(r"\d+(?:\.\d+)*", next(filter(None, versions), dates.version)[:20])
    return Document(
        title=title,
        text=_memory_text(title, outline),
        name=ids.family_of(title) if is_nameless else stem,
        source=f"{title} ({stem}{file.suffix})" if is_nameless else f"{stem}{file.suffix}",
        category=category,
        risk_level=stated_level(severity, options)
        or (None if rank is None else level_of_rank(rank)),
        effective_at=dates.effective_at,
        # MADR's date is that of the last edit; Nygard's, and an incident's, stay as they are.
        date_is_fixed=not REVISED.search(dates.place)
        and dates.place != "version history"
        and (category != "decision" or "status" in outline.sections),
        ends_at=dates.ends_at,
        status=status,
        state=_state(status, title, outline, content),
        version=version[0] if version else "",
        claims=_claims(status, outline),
        mapping=Mapping(
            format=kind,
            encoding=content.encoding,
            columns={"date": dates.place, **names} if dates.place else names,
            date_order=dates.order,
            category=options.category or category,
            notes=content.notes + dates.notes,
        ),
        left_out=content.left_out,
    )


def _content_of(file: InputFile, kind: str, options: ImportOptions) -> Content:
    try:
        content = _read(file, kind, options)
        refuse_long_text(len(content.text))
    except TooLargeError as error:
        raise TooLargeError(
            f"{file.name}: {error.detail.removeprefix(f'{file.name}: ')}"
        ) from error
    content.text = "\n".join(line.rstrip() for line in clean_text(content.text).split("\n"))
    if not content.text:
        reason = "The file is empty." if kind in ("markdown", "text") else SCAN
        raise NothingToImportError(f"{file.name}: {reason}")
    return content


def _read(file: InputFile, kind: str, options: ImportOptions) -> Content:
    """Call the format's reader, whose library is loaded only now."""
    if kind == "pdf":
        from sentinel.imports.formats.pdf.process import read_pdf

        return read_pdf(file)
    if kind == "word":
        from sentinel.imports.formats.word import read_word

        return read_word(file)
    if kind == "html":
        from sentinel.imports.formats.html import read_html

        return read_html(file, options)
    return read_marked_up_text(file, options)


def _field_names(outline: Outline, options: ImportOptions) -> dict[Role, str]:
    """The field that gives the severity, the status and the owner."""
    names: dict[Role, str] = {}
    for role in ("severity", "status", "owner"):
        chosen = options.columns.get(role)
        for name in field_names.ROLES[role] if chosen is None else [name_of(chosen)]:
            value = outline.fields.get(name, "").partition("\n")[0] if name else ""
            if value and (
                role != "severity" or name.startswith("sev") or stated_level(value, options)
            ):
                names[role] = name
                break
    return names


def _category(outline: Outline, file: InputFile, stem: str, title: str) -> Category:
    """From what the document calls itself, then its sections, then its names and its company."""
    front_matter = {name_of(name): value for name, value in outline.front_matter.items()}
    stated = [front_matter.get("category", ""), front_matter.get("type", "")]
    if category := category_of_titles([*stated, outline.fields.get("document type", "")]):
        return category
    if front_matter.get("policy") == "true":
        return "policy"
    folders = [NOTION_ID.sub("", name) for name in file.folder_names]
    on_the_cover = [name.split()[0] for name in field_names.TITLE if name in outline.fields]
    # Among policies, "Breach notification" is one too. Only a record has a date in its name.
    is_filed_as_a_policy = category_of_titles(folders) == "policy" and not (
        first_date(title) or first_date(stem)
    )
    category = (
        _category_of_sections(outline, stem)
        or ("policy" if is_filed_as_a_policy else None)
        or category_of_titles([title, stem, *on_the_cover, folders[0]])
        or ("policy" if file.is_among_policies and _A_RULE.search(outline.body) else None)
    )
    if category != "policy" and any(name_of(name).endswith("template") for name in (stem, title)):
        return "note"
    if stem.lower() == "readme":
        # A README describes its folder, unless it is the folder's one policy or dated record.
        is_one = category != "incident" and category_of_titles([title]) and not _MANY.search(title)
        dated = [title, folders[0], *(outline.fields.get(name, "") for name in _DAY_OF_A_RECORD)]
        return category if category and (is_one or any(map(first_date, dated))) else "note"
    return category or "note"


def _category_of_sections(outline: Outline, stem: str) -> Category | None:
    headings = outline.sections.keys()
    if "decision outcome" in headings or (
        "decision" in headings and ("status" in outline.fields or "context" in headings)
    ):
        return "decision"
    if "timeline" in headings and any(
        re.search("root cause|impact|lessons", each) for each in headings
    ):
        return "incident"
    is_decided = re.match(
        "accepted|proposed|rejected|deprecated|superseded", outline.fields.get("status", ""), re.I
    )
    return "decision" if ids.RECORD_NUMBER.match(stem) and is_decided else None


def _state(status: str, title: str, outline: Outline, content: Content) -> State:
    """From its status, a mark in its title, a notice at its top, or a stamp across its pages."""
    status = name_of(re.sub(r"☐[^☐☒☑]*", "", status.partition("\n")[0]))
    opening = [name_of(line) for line in outline.body[:600].split("\n") if "#" not in line[:1]]
    stamps = [name_of(line) for line in content.margins]
    for state, words in _STATES.items():
        notice = (
            rf"this (?:policy|document|page|procedure|standard) (?:is|was|has been) (?:{words})"
        )
        if (
            re.match(rf"(?:{words})\b(?! in part| partly)", status)
            or re.search(rf"[\[(](?:{words})[\])]|^(?:{words}) ?[:–—-] ", title, re.IGNORECASE)
            or any(re.match(rf"{notice}(?: on| by| and| as of|$)", line) for line in opening)
            or any(re.fullmatch(words, line) for line in (*opening[:3], *stamps))
        ):
            return state
    return "draft" if outline.front_matter.get("draft") == "true" else "in_force"


def _claims(status: str, outline: Outline) -> str:
    stated = [
        f"{name} {value}"
        for name, value in outline.fields.items()
        if name.startswith(("supersede", "replace"))
    ]
    said = [" ".join(claim.split()) for claim in _CLAIM.findall(outline.body)]
    return "\n".join([status, *stated, *said])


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
