"""Documents that are imported together: their ids kept apart, and successors after the rest."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from graphlib import TopologicalSorter
from pathlib import Path

from sentinel.errors import InvalidInputError
from sentinel.imports import ids
from sentinel.imports.cells import name_of
from sentinel.imports.documents import RECORD_NUMBER, Document, read_document
from sentinel.imports.files import InputFile, printable
from sentinel.imports.options import ImportOptions
from sentinel.imports.source import Record, Skipped, Source, checked_record
from sentinel.imports.successions import find_successors

_SLOW_TO_READ = (".pdf", ".docx")


class Shelf:
    """Looks through the documents once, keeping a few facts about each and none of their text."""

    def __init__(self, files: dict[Path, InputFile], options: ImportOptions) -> None:
        self._files, self._options = files, options
        self._ids: dict[Path, str] = {}
        self._dates: dict[Path, datetime | None] = {}
        claims = {}
        texts_by_id = defaultdict(set)
        families = Counter(ids.family_of(file.stem) for file in files.values())
        for path, file in files.items():
            is_alone = families[ids.family_of(file.stem)] == 1
            if len(files) == 1 or (file.suffix in _SLOW_TO_READ and is_alone):
                continue
            try:
                document = read_document(file, options)
            except InvalidInputError:
                continue
            self._ids[path] = _document_id(document, options)
            self._dates[path] = document.effective_at
            texts_by_id[self._ids[path]].add(ids.digest(document.text))
            claims[path] = (document.status, document.claims)
        self._keep_apart({shared for shared, texts in texts_by_id.items() if len(texts) > 1})

        self._successors = {
            older: newer
            for older, newer in find_successors(claims).items()
            if self._ids[older] != self._ids[newer]
        }
        self._predecessors = {newer: older for older, newer in sorted(self._successors.items())}

    def in_order(self) -> list[Path]:
        sorter: TopologicalSorter[Path] = TopologicalSorter(dict.fromkeys(self._files, ()))
        for newer, older in self._predecessors.items():
            sorter.add(newer, older)
        return list(sorter.static_order())

    def sources(self, path: Path) -> list[Source]:
        file = self._files[path]
        document = read_document(file, self._options)
        fields = {
            "id": self._ids.get(path) or _document_id(document, self._options),
            "text": document.text,
            "category": document.category,
            "occurred_at": document.effective_at,
            "risk_level": document.risk_level,
            "source": document.source,
        }
        if older := self._predecessors.get(path):
            fields["supersedes"] = self._ids[older]
        if (newer := self._successors.get(path)) and self._predecessors[newer] != path:
            # A memory supersedes only one other, so any more that it replaces expire on its date.
            fields["expires_at"] = self._dates[newer] or self._dates[path]
        records: Iterator[Record | Skipped] = iter(
            [checked_record(file.name, fields, self._options), *document.left_out]
        )
        return [Source(file.name, document.mapping, records)]

    def _keep_apart(self, shared_ids: set[str]) -> None:
        """Documents with one name and title are told apart by where their paths differ."""
        groups = defaultdict(list)
        for path, document_id in self._ids.items():
            if document_id in shared_ids:
                groups[document_id].append(path)
        for document_id, paths in groups.items():
            common = Path(os.path.commonpath([path.resolve() for path in paths]))
            for path in paths:
                place = printable(path.resolve().relative_to(common).as_posix())
                self._ids[path] = f"{document_id}.{ids.digest(place, length=8)}"


def _document_id(document: Document, options: ImportOptions) -> str:
    """The folder plays no part, so that a document has one id however it is reached."""
    name, title = document.name, document.title
    if document.category == "policy":
        # A policy's editions are one memory; two post-mortems with one title are two.
        name, told_apart_by = ids.family_of(name), ids.family_of(title)
    else:
        moment = document.effective_at if document.date_is_fixed else None
        is_numbered = RECORD_NUMBER.match(name) and len(name_of(name).split()) > 2
        told_apart_by = f"{'' if is_numbered else title} {moment.date() if moment else ''}"
    own = f"{ids.slug(name)[:45] or 'document'}.{ids.digest(name, told_apart_by)}"
    return ids.named_id(options.source_name, own) if options.source_name else own
