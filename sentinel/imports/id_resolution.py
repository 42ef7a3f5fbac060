"""Which stored memory each row of a table is.

A file alone can't tell a reworded R1 from another team's R1; what is already stored can.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import structs

from sentinel.imports import ids
from sentinel.imports.editions import is_earlier_export
from sentinel.imports.importer import Importer, Place, Placed, told_apart
from sentinel.imports.origins import Catalogue, StoredRecord, exact_digest, text_digest
from sentinel.imports.row_text import is_read_anew, opening_of, row_title, titles_agree
from sentinel.imports.source import Record
from sentinel.memory.drafts import Draft


@dataclass
class Register:
    """One table of an import. `holds_memories` is for JSON in Sentinel's own shape.

    `former` is the register that this one turned out to be, under a new name. `earlier_files` are
    where the rows that it has matched were last seen, each with its register then.
    """

    key: str
    place: Place
    label: list[int]
    holds_memories: bool
    ids_are_names: bool
    former: str | None = None
    earlier_files: set[tuple[str, str]] = field(default_factory=set)
    moved_ids: dict[str, str] = field(default_factory=dict)


@dataclass
class _Row:
    """A record, with the ids that it may be stored under. The first of `ids` is for a new one."""

    record: Record
    ids: list[str]
    short_ids: list[str]
    name: str
    digest: str
    has_own_id: bool
    stored: StoredRecord | None = None


class RowResolver:
    def __init__(self, importer: Importer, catalogue: Catalogue, present_files: Set[str]) -> None:
        self._importer = importer
        self._catalogue = catalogue
        self._present_files = present_files
        self._untracked: dict[str, list[str]] | None = None

    async def place(self, register: Register, records: list[Record]) -> list[Placed | None]:
        """Settle a batch's ids. None stands for a copy of a row in another file of this import."""
        rows = await asyncio.to_thread(lambda: [self._row(register, one) for one in records])
        names = [row.name for row in rows]
        found = await self._catalogue.rows(
            [one for row in rows for one in (*row.ids, *row.short_ids)],
            [row.digest for row in rows if not row.has_own_id],
            *(register.key, names),
        )
        await asyncio.to_thread(self._match_exactly, register, rows, found)
        if register.former:
            found += await self._catalogue.rows(register=register.former, names=names)
        is_same = await asyncio.to_thread(self._match_by_key, register, rows, found)
        await self._match_untracked(register, [row for row in rows if not row.stored])
        taken = {stored.id for stored in found}
        return await asyncio.to_thread(
            lambda: [self._placed(register, row, taken, takes_short_id=is_same) for row in rows]
        )

    def _row(self, register: Register, record: Record) -> _Row:
        memory, options = record.memory, self._importer.options
        scopes = self._importer.scopes_of(memory, register.place)
        key: object = record.key or memory.id
        if memory.id is None:
            # Its id hashes its labels too, so it is also looked for without those of the import.
            key = [memory.text, memory.occurred_at, memory.source, memory.incident_id]
            own_scopes = [one for one in scopes if one not in (options.scopes or ())]
            own_tags = [one for one in memory.tags or () if one not in (options.tags or ())]
            own = [
                Draft(structs.replace(memory, scopes=some_scopes, tags=some_tags)).id
                for some_scopes in (scopes, memory.scopes, own_scopes)
                for some_tags in (memory.tags, own_tags)
            ]
        elif register.holds_memories and not register.ids_are_names:
            own = [memory.id]
        else:
            # An id outlives erasure, so it spells no name. Those of earlier releases did.
            hide = (
                ids.without_document_name if register.ids_are_names else ids.without_register_name
            )
            own = [hide(memory.id), memory.id, told_apart(memory.id, scopes)]
        short = [record.short_id] if record.short_id else []
        return _Row(
            record,
            [*dict.fromkeys([*own, told_apart(own[0], scopes)])],
            [*short, *(told_apart(one, scopes) for one in short)],
            name=exact_digest(key),
            digest=text_digest(memory),
            has_own_id=memory.id is not None
            and (register.holds_memories or not (short or ids.is_derived(memory.id))),
        )

    def _own(
        self, register: Register, row: _Row, candidates: Iterable[StoredRecord | None]
    ) -> Iterator[StoredRecord]:
        """Yield the candidates that this row may be a version of, those with its scopes first."""
        importer, memory, place = self._importer, row.record.memory, register.place
        others = []
        for stored in filter(None, candidates):
            if importer.has_scopes_of(stored, memory, place):
                yield stored
            else:
                others.append(stored)
        for stored in others:
            if importer.may_continue(stored, memory, place, has_own_id=row.has_own_id):
                yield stored

    def _match_exactly(
        self, register: Register, rows: list[_Row], found: list[StoredRecord]
    ) -> None:
        """Match by id, and then by identical text, which may show that the file was renamed."""
        by_id = {stored.id: stored for stored in found}
        by_digest = defaultdict(list)
        for stored in found:
            if stored.origin and stored.origin.register:
                by_digest[stored.origin.text_digest].append(stored)
        for row in rows:
            row.stored = next(self._own(register, row, map(by_id.get, row.ids[:1])), None)
        matched = {row.stored.id for row in rows if row.stored}
        for row in rows:
            if not row.stored:
                twins = [] if row.has_own_id else by_digest[row.digest]
                twins.sort(
                    key=lambda twin: not (twin.origin and twin.origin.register == register.key)
                )
                candidates = [*map(by_id.get, row.ids), *twins]
                free = (one for one in candidates if one and one.id not in matched)
                row.stored = next(self._own(register, row, free), None)
                matched.add(row.stored.id if row.stored else "")
        registers = Counter(
            row.stored.origin.register
            for row in rows
            if row.stored and row.stored.origin and not self._is_in_another_file(register, row)
        )
        for other, count in registers.most_common(1):
            if other != register.key and count * 2 >= len(rows):
                register.former = other

    def _match_by_key(
        self, register: Register, rows: list[_Row], found: list[StoredRecord]
    ) -> bool:
        """Match edited rows, and return whether the keys held here are this register's own."""
        by_id = {stored.id: stored for stored in found}
        by_name = defaultdict(list)
        for stored in found:
            if stored.origin and stored.origin.register in (register.key, register.former or ""):
                by_name[stored.origin.name].append(stored)
        matched = {row.stored.id for row in rows if row.stored}
        repeated = Counter(row.name for row in rows)
        holders = []
        for row in rows:
            candidates = [by_id.get(one) for one in row.short_ids]
            if not row.has_own_id and repeated[row.name] == 1 and len(by_name[row.name]) == 1:
                candidates += by_name[row.name] if row.short_ids or register.former else []
            if holder := next(self._own(register, row, candidates), None):
                holders.append((row, holder))
        held = [(row.record, holder.text) for row, holder in holders if holder.text]
        alike = sum(titles_agree(record, text) and record.began in text for record, text in held)
        is_same_register = alike * 2 >= len(held)
        for row, holder in holders:
            record, text = row.record, holder.text or ""
            is_edited = is_same_register and (titles_agree(record, text) or record.began in text)
            # An erased memory keeps its id, so that its row can't return under another.
            is_same = is_edited or text in (record.memory.text, "")
            if is_same and not row.stored and holder.id not in matched:
                row.stored = holder
                matched.add(holder.id)
        return is_same_register

    async def _match_untracked(self, register: Register, rows: list[_Row]) -> None:
        """Match rows that an earlier release read differently, and so stored under another id."""
        if register.holds_memories or not rows:
            return
        if self._untracked is None:
            self._untracked = defaultdict(list)
            for memory_id, first_line in await self._catalogue.untracked_rows():
                self._untracked[opening_of(first_line)].append(memory_id)
        lines = {opening_of(row.record.memory.text) for row in rows}
        if not (wanted := [one for line in lines for one in self._untracked.get(line, ())]):
            return
        by_line = defaultdict(list)
        for stored in await self._catalogue.rows(wanted):
            by_line[opening_of(stored.text or "")].append(stored)
        await asyncio.to_thread(self._adopt, register, rows, by_line)

    def _adopt(
        self, register: Register, rows: list[_Row], by_line: dict[str, list[StoredRecord]]
    ) -> None:
        for row in rows:
            namesakes = by_line.get(opening_of(row.record.memory.text), [])
            same = (one for one in namesakes if is_read_anew(row.record, one))
            if stored := next(self._own(register, row, same), None):
                row.stored = stored
                namesakes.remove(stored)

    def _is_in_another_file(self, register: Register, row: _Row) -> bool:
        origin = row.stored and row.stored.origin
        return bool(
            origin and origin.register != register.key and origin.file in self._present_files
        )

    def _placed(
        self, register: Register, row: _Row, taken: Set[str], *, takes_short_id: bool
    ) -> Placed | None:
        record, stored, memory = row.record, row.stored, row.record.memory
        if stored and stored.text == memory.text and not row.has_own_id:
            if self._is_in_another_file(register, row) and stored.id not in row.ids:
                return None
            if stored.source != memory.source and not register.holds_memories:
                # Only the file's name is new, and the category may have been guessed from it.
                category = self._importer.options.category or stored.category
                memory = structs.replace(memory, source=stored.source, category=category)
        if not (memory.title or register.holds_memories):
            memory = structs.replace(memory, title=row_title(memory.text))
        if stored and stored.origin and stored.origin.register:
            register.earlier_files.add((stored.origin.file, stored.origin.register))
        choices = [*(row.short_ids if takes_short_id else ()), row.ids[0], row.ids[-1]]
        memory_id = (
            stored.id if stored else next((one for one in choices if one not in taken), None)
        )
        memory_id = memory_id or told_apart(row.ids[-1], row.digest)
        if row.has_own_id and memory_id != memory.id:
            register.moved_ids[memory.id or ""] = memory_id
        target = register.moved_ids.get(memory.supersedes or "", memory.supersedes)
        memory = structs.replace(memory, id=memory_id, supersedes=target)
        before = stored.origin if stored else None
        is_earlier = bool(
            before
            and before.register == register.key
            and is_earlier_export(register.label, before.version_label)
        )
        placed = self._importer.place(
            *(record.where, memory, register.place, stored),
            register=register.key,
            name=row.name,
            version_label=before.version_label if before and is_earlier else register.label,
        )
        if stored and not placed.is_same_text:
            placed.held_back = _why_it_yields(
                placed, stored, self._importer.now, is_earlier=is_earlier
            )
        return placed


def _why_it_yields(
    placed: Placed, stored: StoredRecord, now: datetime, *, is_earlier: bool
) -> str | None:
    """Say why a changed row must not replace its memory, if it must not."""
    date, before = placed.memory.occurred_at, stored.occurred_at
    is_policy = placed.memory.category == "policy"
    if is_earlier or (is_policy and date and before and date < before <= now):
        return f"An older edition of {stored.id!r}."
    if is_policy and date and date > now and date != before and not placed.waits:
        return f"It takes effect on {date.date()}, so {stored.id!r} stays. Import it again then."
    return None
