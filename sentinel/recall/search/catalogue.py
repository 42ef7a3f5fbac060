"""The state of each entry in an index, and which entries a filter lets through."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.columns import Column, Rows
from sentinel.recall.search.statistics import UNCOUNTED
from sentinel.recall.search.types import Filter, IndexEntry
from sentinel.schemas.fields import Category

_CATEGORIES: tuple[Category, ...] = get_args(Category)
_CATEGORY_BITS = {category: 1 << bit for bit, category in enumerate(_CATEGORIES)}
# Roughly what CPython spends on the objects around each slot and each label.
_SLOT_BYTES = 150
_LABEL_BYTES = 200


class Labels:
    """Which slots carry each label. A lookup costs the matches, however many labels exist."""

    def __init__(self) -> None:
        self._slots: dict[str, array[int]] = {}
        self._of_slot: list[tuple[str, ...]] = []
        self._uses = 0
        self.counts = Column(np.int32)

    def assign(self, labels_by_slot: Mapping[int, Iterable[str]], size: int) -> None:
        self.counts.extend(np.zeros(size - len(self._of_slot)))
        self._of_slot += [()] * (size - len(self._of_slot))
        removed = defaultdict(list)
        for slot, labels in labels_by_slot.items():
            old, new = set(self._of_slot[slot]), set(labels)
            if old == new:
                continue
            for label in old - new:
                removed[label].append(slot)
            for label in new - old:
                self._slots.setdefault(label, array("i")).append(slot)
            self._of_slot[slot] = tuple(new)
            self.counts.values[slot] = len(new)
            self._uses += len(new) - len(old)
        for label, slots in removed.items():
            carriers = np.array(self._slots.pop(label), np.intc)
            if len(carriers) > len(slots):
                self._slots[label] = array("i", carriers[~np.isin(carriers, slots)].tobytes())

    def matches(self, labels: Collection[str]) -> NDArray[np.int32]:
        """How many of these labels each slot carries."""
        found = b"".join(self._slots.get(label, b"") for label in set(labels))
        matches = np.zeros(len(self._of_slot), np.int32)
        np.add.at(matches, np.frombuffer(found, np.intc), np.int32(1))
        return matches

    @property
    def nbytes(self) -> int:
        return _LABEL_BYTES * len(self._slots) + 110 * self._uses + 12 * len(self._of_slot)


class ScopeSets:
    """Numbers each distinct set of scopes, from 0 in order of arrival."""

    def __init__(self) -> None:
        self._numbers: dict[frozenset[str], int] = {}
        self._scopes = Labels()

    def numbers(self, lists: Iterable[Iterable[str]]) -> list[int]:
        wanted = list(map(frozenset, lists))
        new = (scopes for scopes in dict.fromkeys(wanted) if scopes not in self._numbers)
        added = dict(enumerate(new, len(self._numbers)))
        self._numbers |= {scopes: number for number, scopes in added.items()}
        self._scopes.assign(added, len(self._numbers))
        return [self._numbers[scopes] for scopes in wanted]

    def held_by(self, scopes: Collection[str] | None) -> NDArray[np.bool_]:
        """Which sets a reader holds whole. None holds every scope."""
        if scopes is None:
            return np.ones(len(self._numbers), np.bool_)
        return np.asarray(self._scopes.matches(scopes) == self._scopes.counts.values)

    @property
    def nbytes(self) -> int:
        return 2 * _LABEL_BYTES * len(self._numbers) + self._scopes.nbytes


class Catalogue:
    """Each serial has one slot, numbered from 0 in order of arrival."""

    def __init__(self) -> None:
        self.slot_of: dict[int, int] = {}
        self.serials = Column(np.int64)
        self.memory_ids: list[str] = []
        self._id_hashes = Column(np.int64)
        self._categories = Column(np.uint8)
        self._live_from = Column(np.float64)
        self._live_until = Column(np.float64)
        self._unreviewed_from = Column(np.float64)
        self._missed_from = Column(np.float64)
        self._scope_set_numbers = Column(np.int32)
        self.scope_sets = ScopeSets()
        self._tags = Labels()
        self._audiences = Labels()

    def update(self, entries: Sequence[IndexEntry]) -> list[int]:
        """Take entries of distinct serials, and return the older slots whose scopes changed."""
        added = [entry for entry in entries if entry.serial not in self.slot_of]
        for entry in added:
            self.slot_of[entry.serial] = len(self.memory_ids)
            self.memory_ids.append(entry.memory_id)
        self.serials.extend([entry.serial for entry in added])
        self._id_hashes.extend([hash(entry.memory_id) for entry in added])
        by_slot = {self.slot_of[entry.serial]: entry for entry in entries}
        numbers = self.scope_sets.numbers(entry.scopes for entry in entries)
        before = self._scope_set_numbers.values
        rescoped = [
            slot
            for slot, number in zip(by_slot, numbers, strict=True)
            if slot < len(before) and before[slot] != number
        ]
        for column, values in (
            (self._scope_set_numbers, numbers),
            (self._categories, [_CATEGORY_BITS[entry.category] for entry in entries]),
            (self._live_from, [entry.live_from for entry in entries]),
            (self._live_until, [entry.live_until for entry in entries]),
            (self._unreviewed_from, [entry.unreviewed_from for entry in entries]),
            (self._missed_from, [entry.missed_from for entry in entries]),
        ):
            column.extend(np.zeros(len(added)))
            column.values[list(by_slot)] = values
        size = len(self.memory_ids)
        self._tags.assign({slot: entry.tags for slot, entry in by_slot.items()}, size)
        self._audiences.assign(
            {slot: [entry.audience] if entry.audience else [] for slot, entry in by_slot.items()},
            size,
        )
        return rescoped

    def counted_in(self, slots: Rows) -> Rows:
        """The scope set whose statistics each slot counts in. A private one counts in none."""
        is_private = self._audiences.counts.values[slots] > 0
        return np.where(is_private, UNCOUNTED, self._scope_set_numbers.values[slots])

    def next_change(self, now: float) -> float:
        """The first time after `now` at which any entry's standing changes."""
        times = (self._live_from, self._live_until, self._unreviewed_from, self._missed_from)
        return min(float(each.values[each.values > now].min(initial=np.inf)) for each in times)

    def category_of(self, slot: int) -> Category:
        return _CATEGORIES[int(self._categories.values[slot]).bit_length() - 1]

    def select(self, wanted: Filter) -> NDArray[np.bool_]:
        keep = self._standing(wanted)
        if not keep.any():
            return keep
        if wanted.scopes is not None:
            keep &= self.scope_sets.held_by(wanted.scopes).take(self._scope_set_numbers.values)
        if wanted.audiences is not None:
            keep &= self._audiences.matches(wanted.audiences) == self._audiences.counts.values
        if wanted.tags:
            needed = len(set(wanted.tags)) if wanted.tags_match.startswith("all") else 1
            tagged = self._tags.matches(wanted.tags) >= needed
            if not wanted.tags_match.endswith("strict"):
                tagged |= self._tags.counts.values == 0
            keep &= tagged
        if wanted.categories:
            bits = sum(_CATEGORY_BITS[category] for category in set(wanted.categories))
            keep &= self._categories.values & bits != 0
        if wanted.serials is not None:
            keep &= np.isin(self.serials.values, np.fromiter(wanted.serials, np.int64))
        if wanted.memory_ids is not None:
            named = frozenset(wanted.memory_ids)
            keep &= np.isin(self._id_hashes.values, np.fromiter(map(hash, named), np.int64))
            keep[keep] = [self.memory_ids[slot] in named for slot in np.flatnonzero(keep)]
        return keep

    def _standing(self, wanted: Filter) -> NDArray[np.bool_]:
        if wanted.standing == "any":
            return np.ones(len(self.memory_ids), np.bool_)
        if wanted.standing == "missed":
            return self._missed_from.values <= wanted.now
        live = (self._live_from.values <= wanted.now) & (self._live_until.values > wanted.now)
        if wanted.standing == "evidence":
            live &= self._unreviewed_from.values > wanted.now
        elif wanted.standing == "unreviewed":
            live &= self._unreviewed_from.values <= wanted.now
        return live

    @property
    def nbytes(self) -> int:
        columns = (self.serials, self._id_hashes, self._categories, self._scope_set_numbers)
        times = (self._live_from, self._live_until, self._unreviewed_from, self._missed_from)
        labels = sum(each.nbytes for each in (self._tags, self.scope_sets, self._audiences))
        arrays = sum(column.nbytes for column in columns + times)
        return arrays + labels + _SLOT_BYTES * len(self.slot_of)
