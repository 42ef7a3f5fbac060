"""Documents that are imported together: their ids kept apart, and successors after the rest."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from graphlib import TopologicalSorter
from pathlib import Path

from sentinel.imports import ids
from sentinel.imports.documents import read_document
from sentinel.imports.files import InputFile, printable, split_name
from sentinel.imports.options import ImportOptions
from sentinel.imports.source import NothingToImportError, Record, Skipped, Source, checked_record
from sentinel.imports.successions import find_successors

_SLOW_TO_READ = (".pdf", ".docx")


class Shelf:
    """Looks through the documents once, keeping a few facts about each and none of their text."""

    def __init__(self, names: dict[Path, str], options: ImportOptions) -> None:
        self._names, self._options = names, options
        self._ids: dict[Path, str] = {}
        self._dates: dict[Path, datetime | None] = {}
        claims = {}
        texts_by_id = defaultdict(set)
        families = Counter(ids.family_of(split_name(path)[0]) for path in names)
        for path, name in names.items():
            stem, suffix = split_name(path)
            if len(names) == 1 or (suffix in _SLOW_TO_READ and families[ids.family_of(stem)] == 1):
                continue
            try:
                document = read_document(InputFile(path, name), options)
            except NothingToImportError:
                continue
            self._ids[path] = document.fields["id"]
            self._dates[path] = document.fields["occurred_at"]
            texts_by_id[self._ids[path]].add(ids.digest(document.fields["text"]))
            claims[path] = (document.status, document.claims)
        self._keep_apart({shared for shared, texts in texts_by_id.items() if len(texts) > 1})

        self._successors = {
            older: newer
            for older, newer in find_successors(claims).items()
            if self._ids[older] != self._ids[newer]
        }
        self._predecessors = {newer: older for older, newer in sorted(self._successors.items())}

    def in_order(self) -> list[Path]:
        sorter: TopologicalSorter[Path] = TopologicalSorter(dict.fromkeys(self._names, ()))
        for newer, older in self._predecessors.items():
            sorter.add(newer, older)
        return list(sorter.static_order())

    def sources(self, path: Path) -> list[Source]:
        file = InputFile(path, self._names[path])
        document = read_document(file, self._options)
        fields = document.fields | {"id": self._ids.get(path, document.fields["id"])}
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
