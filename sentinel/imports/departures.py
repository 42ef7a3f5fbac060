"""Records that have left their source. Policies are withdrawn; the rest are history, and stay."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field, replace

from sentinel.db.database import Row
from sentinel.decisions.source_changes import rulings_to_reopen
from sentinel.errors import ConflictError
from sentinel.imports.document_matching import Shelf
from sentinel.imports.id_resolution import Register
from sentinel.imports.importer import Importer
from sentinel.imports.origins import Catalogue, Origin, StoredRecord, save_origins
from sentinel.imports.places import Folder, Layout
from sentinel.imports.report import ImportNote, ImportResult
from sentinel.ledger.journal import Journal
from sentinel.memory.store import current_versions, withdraw_memories
from sentinel.shares import giving_way

MOST_WITHDRAWN_UNASKED = 5
_AT_ONCE = 200

_Table = tuple[str, str]


class ConfirmationNeededError(ConflictError):
    """Too many policies have gone for an import to withdraw them unasked. `titles` names them."""

    def __init__(self, gone: int, policies: int) -> None:
        self.finding = f"{gone:,} of this source's {policies:,} policies have gone from it."
        self.titles: list[str] = []
        super().__init__(
            f"{self.finding} None was withdrawn. To confirm, set the option `missing` to "
            "`withdraw` (--missing withdraw); to keep them, set it to `keep`."
        )


@dataclass
class RowsRead:
    """The tables that an import has read, each as its file and its register, and their rows.

    `contents` maps the hash of each id to that of its content, to stay small on a large file.
    `earlier` has the tables that those rows were last seen in.
    """

    contents: dict[int, int] = field(default_factory=dict)
    tables: set[_Table] = field(default_factory=set)
    with_skips: set[_Table] = field(default_factory=set)
    earlier: set[_Table] = field(default_factory=set)
    scopes: list[list[str]] = field(default_factory=list)

    def add_table(self, register: Register) -> None:
        self.tables.add((register.place.file, register.key))
        self.earlier |= register.earlier_files
        if register.place.scopes not in self.scopes:
            self.scopes.append(register.place.scopes)


class Departures:
    """Compares what an import's sources held before with what it has seen in them.

    `unread` has the files that are still there but couldn't be read. Their records stay.
    """

    def __init__(
        self,
        importer: Importer,
        catalogue: Catalogue,
        layout: Layout,
        shelf: Shelf,
        unread: Set[str],
    ) -> None:
        self._importer, self._catalogue, self._shelf = importer, catalogue, shelf
        self._folders, self._unread = layout.folders, unread
        self._present = {place.file for place in layout.places.values()}
        self._documents = [
            (one.id, folder, _is_standing_policy(one))
            for one in shelf.by_id.values()
            if one.origin
            and (folder := self._folder_of(one.origin.folders, one.origin.source_scopes))
        ]
        self._rows: list[tuple[Row, Folder]] = []
        self.withdrawn: list[StoredRecord] = []
        self._kept: list[StoredRecord] = []
        self._origins: list[Origin] = []
        self._gone: Counter[str] = Counter()
        self._out_of_reach = 0

    def documents_that_may_have_moved(self) -> list[StoredRecord]:
        """List the folders' documents whose files have gone, and that nothing has yet followed."""
        found = (self._shelf.by_id[memory_id] for memory_id, _, _ in self._documents)
        return [
            one
            for one in found
            if one.origin
            and one.origin.file not in self._present
            and one.origin.file not in self._unread
            and not (one.superseded_by or one.erased_at)
            and (one.was_ended_by_hand or not one.withdrawn_at)
        ]

    async def note_rows(self) -> None:
        """Note the rows that the folders hold. Call it before any row is written."""
        if self._folders:
            rows = await self._catalogue.rows_from([one.key for one in self._folders], [])
            self._rows = [
                (row, folder)
                async for row in giving_way(rows)
                if (folder := self._folder_of(row["folders"], self._catalogue.source_scopes(row)))
            ]

    async def find(self, read: RowsRead) -> None:
        """Sort what has not been seen so far into what to withdraw and what to report."""
        self.withdrawn, self._kept, self._origins = [], [], []
        self._gone, self._out_of_reach = Counter(), 0
        shelf = self._shelf
        met = {
            folder.key
            for one, folder, _ in self._documents
            if one in shelf.seen or shelf.by_id[one].superseded_by in shelf.seen
        }
        unseen = [(shelf.by_id[one], at) for one, at, _ in self._documents if one not in shelf.seen]
        places: dict[str, Folder | None] = {}
        async for row, folder in giving_way(self._rows):
            if hash(row["memory_id"]) in read.contents:
                met.add(folder.key)
            elif row["file"] not in self._present or (row["file"], row["register"]) in read.tables:
                places[row["memory_id"]] = folder
        if files := list({file for file, _ in read.earlier}):
            async for row in giving_way(await self._catalogue.rows_from([], files)):
                is_same = (row["file"], row["register"]) in read.earlier
                is_unseen = hash(row["memory_id"]) not in read.contents
                if is_same and is_unseen and self._catalogue.source_scopes(row) in read.scopes:
                    places.setdefault(row["memory_id"], None)
        ids = list(places)
        # An edition that waits goes first: without it, nothing follows the one before.
        gone: list[tuple[StoredRecord, Folder | None]] = [
            *sorted(unseen, key=lambda pair: not pair[0].waits(self._importer.now))
        ]
        for start in range(0, len(ids), _AT_ONCE):
            found = await self._catalogue.rows(ids[start : start + _AT_ONCE], with_text=False)
            gone += [(one, places[one.id]) for one in found]
        cancelled: set[str | None] = {None}
        for record, place in gone:
            if not (origin := record.origin) or origin.file in self._unread or record.erased_at:
                continue
            if place and place.is_only_a_name and place.key not in met:
                # It shares nothing with this zip but the name, so it is another source.
                self._origins.append(replace(origin, folders=[]))
                continue
            # A row that can't be read looks like one that has gone.
            is_sure = (origin.file, origin.register) not in read.with_skips
            is_followed = record.superseded_by not in cancelled
            if self._sort(record, origin, place if is_sure else None, is_followed=is_followed):
                cancelled.add(record.id if record.waits(self._importer.now) else None)

    def confirmation_needed(self) -> ConfirmationNeededError | None:
        """Return why to stop, if more than five and more than a third of a folder would go."""
        policies = Counter(folder.key for _, folder, is_policy in self._documents if is_policy)
        policies.update(folder.key for row, folder in self._rows if row["is_standing_policy"])
        for key, gone in self._gone.items() if self._importer.options.missing is None else ():
            if gone > max(MOST_WITHDRAWN_UNASKED, policies[key] / 3):
                return ConfirmationNeededError(gone, policies[key])
        return None

    async def report(self, journal: Journal, result: ImportResult) -> None:
        caller = self._importer.caller
        for records, ids in ((self.withdrawn, result.withdrawn), (self._kept, result.gone)):
            for record in records:
                result.list_memory(ids, record.id, record.title)
        if count := self._out_of_reach:
            note = f"Policies that have gone, but have gained a scope that this key lacks: {count}."
            result.notes.append(ImportNote("The source", note))
        if ending := dict.fromkeys(record.id for record in self.withdrawn):
            async with journal.database.transaction(caller.namespace) as reader:
                result.note_reopened(
                    await rulings_to_reopen(reader, caller, ending, journal.clock())
                )

    async def carry_out(self, journal: Journal) -> None:
        caller = self._importer.caller
        origins = {record.id: record.origin for record in self.withdrawn if record.origin}
        ids = list(origins)
        for start in range(0, max(len(ids), len(self._origins)), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            async with journal.change(caller.namespace, caller.name) as change:
                current = await current_versions(change, ids[some])
                withdrawn = [
                    replace(origins[one], is_gone=True, withdrawn_version=current[one]["version"])
                    for one in await withdraw_memories(change, current, "left_source")
                ]
                await save_origins(change, [*self._origins[some], *withdrawn])

    def _sort(
        self, record: StoredRecord, origin: Origin, folder: Folder | None, *, is_followed: bool
    ) -> bool:
        """File a record that has gone from `folder`, or a lone file. True means withdrawn."""
        has_ended = bool(record.retracted_at or record.withdrawn_at or is_followed)
        # One that an import withdrew, and that is in force again, was restored by a person.
        is_due = record.category == "policy" and origin.withdrawn_version is None and not has_ended
        if not self._importer.caller.holds(record.scopes):
            self._out_of_reach += is_due
        elif is_due and folder and self._importer.options.missing != "keep":
            self.withdrawn.append(record)
            self._gone[folder.key] += 1
            return True
        elif not origin.is_gone:
            self._origins.append(replace(origin, is_gone=True))
            self._kept += [] if has_ended else [record]
        return False

    def _folder_of(self, folders: list[str], scopes: list[str]) -> Folder | None:
        """Return the folder of this import that is among these, under the same scopes."""
        return next(
            (one for one in self._folders if one.key in folders and one.scopes == scopes), None
        )


def _is_standing_policy(record: StoredRecord) -> bool:
    has_ended = record.retracted_at or record.withdrawn_at or record.erased_at
    return record.category == "policy" and not (has_ended or record.superseded_by)
