"""Which stored records an import may call its own, and what it then asks to have written."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from msgspec import structs

from sentinel.imports.likeness import ALIKE, NEARLY_SAME, likeness
from sentinel.imports.options import ImportOptions
from sentinel.imports.origins import Origin, StoredRecord, exact_digest, text_digest
from sentinel.schemas.caller import Caller
from sentinel.schemas.memory import MemoryInput

_LONGEST_ID = 128


@dataclass(frozen=True)
class Place:
    """A file's path and the folders above it, outermost first, as digests.

    `scopes` are for the file's records that name none.
    """

    file: str
    folders: list[str]
    scopes: list[str]


@dataclass
class Placed:
    """A record with its id settled. `stored` is what that id held when the import looked.

    With `is_same_text`, the file says nothing new. With `is_withdrawn`, it says that it is no
    longer in force. With `waits`, it is not in force before its date. `held_back` says why it
    must not be written over what is stored.
    """

    where: str
    memory: MemoryInput
    origin: Origin | None
    stored: StoredRecord | None
    is_same_text: bool = False
    is_withdrawn: bool = False
    waits: bool = False
    held_back: str | None = None

    @property
    def id(self) -> str:
        return self.memory.id or ""

    def start(self, now: datetime) -> datetime | None:
        """Return the time that it waits for, if it does."""
        date = self.memory.occurred_at
        return date if self.waits and date and date > now else None

    def as_stored(self, now: datetime) -> StoredRecord:
        """Return the record as it will stand once this is written."""
        memory, origin, before = self.memory, self.origin, self.stored
        fields: dict[str, Any] = {
            name: getattr(memory, name)
            for name in ("id", "text", "title", "source", "category", "occurred_at")
        }
        fields["scopes"] = sorted({*(memory.scopes or ()), *(before.scopes if before else ())})
        fields["supersedes"] = memory.supersedes or (before and before.supersedes)
        fields["starts_at"] = self.start(now)
        if origin:
            fields.update(origin=origin, importer=origin.importer, imported_scopes=[origin.scopes])
        return replace(before, **fields) if before else StoredRecord(**fields)


@dataclass(frozen=True)
class Importer:
    caller: Caller
    options: ImportOptions
    now: datetime

    def scopes_of(self, memory: MemoryInput, place: Place) -> list[str]:
        return place.scopes if memory.scopes is None else sorted(set(memory.scopes))

    def has_scopes_of(self, stored: StoredRecord, memory: MemoryInput, place: Place) -> bool:
        return self.scopes_of(memory, place) in stored.imported_scopes

    def may_continue(
        self, stored: StoredRecord, memory: MemoryInput, place: Place, *, has_own_id: bool = False
    ) -> bool:
        """Whether a record may be the next version of one that was imported under other scopes.

        It is another record, unless its importer has left a scope out, which would publish a copy,
        or the record itself has gained one in its file, which would leave the open copy. Erased
        text is refused under any scopes. `stored` must have its text.
        """
        wanted, had = set(self.scopes_of(memory, place)), set(stored.imported_scopes[-1])
        origin = stored.origin
        is_copy = origin is not None and origin.text_digest == text_digest(memory)
        if (is_copy and stored.erased_at) or (has_own_id and not wanted and origin is None):
            return True
        if stored.importer != self.caller.name or not self.caller.holds(stored.scopes):
            return False
        score = 1.0 if has_own_id or is_copy else likeness(memory.text, stored.text or "")
        if memory.scopes is None or wanted < had:
            return score >= ALIKE
        if origin is None:
            return wanted > had and score >= NEARLY_SAME
        is_same = has_own_id or (is_copy and origin.source_scopes == place.scopes)
        return wanted > had and is_same and origin.file == place.file

    def place(
        self,
        where: str,
        memory: MemoryInput,
        place: Place,
        stored: StoredRecord | None,
        **identity: Any,
    ) -> Placed:
        """Make a record the next version of `stored`, or else a new memory under its own id.

        `identity` holds the fields of its origin that depend on the kind of record.
        """
        scopes, folders = self.scopes_of(memory, place), place.folders
        before = stored.origin if stored else None
        if stored and scopes not in stored.imported_scopes:
            if stored.erased_at:
                return Placed(where, structs.replace(memory, id=stored.id), before, stored)
            scopes = sorted({*stored.imported_scopes[-1], *(memory.scopes or ())})
        if before and set(folders) <= set(before.folders):
            folders = before.folders
        origin = Origin(
            memory_id=stored.id if stored else memory.id or "",
            importer=self.caller.name,
            scopes=scopes,
            source_scopes=place.scopes,
            file=place.file,
            folders=folders,
            text_digest=text_digest(memory),
            withdrawn_version=before.withdrawn_version if before else None,
            **identity,
        )
        memory = structs.replace(memory, id=origin.memory_id, scopes=scopes)
        is_same = stored is not None and memory.text == stored.text
        # A version that waited in place of one in force would leave nothing in force.
        may_wait = stored is None or stored.waits(self.now) or stored.withdrawn_at is not None
        waits = may_wait and memory.category == "policy"
        return Placed(where, memory, origin, stored, is_same_text=is_same, waits=waits)


def told_apart(memory_id: str, by: object) -> str:
    """Derive another id, for a record whose own is taken."""
    mark = exact_digest(by)[:8]
    return f"{memory_id[: _LONGEST_ID - len(mark) - 1]}.{mark}"
