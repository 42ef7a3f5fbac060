"""A file alone can't tell a reworded R1 from another team's R1; what is already stored can."""

from collections.abc import Mapping

from msgspec.structs import replace

from sentinel.imports.source import Record
from sentinel.text.words import content_stems


def ids_to_look_up(records: list[Record]) -> list[str]:
    return [
        memory_id
        for record in records
        if record.short_id and record.memory.id
        for memory_id in (record.short_id, record.memory.id)
    ]


def settle_ids(records: list[Record], stored_texts: Mapping[str, str]) -> list[Record]:
    """Give a batch from one source its short ids, except where they belong to another file.

    `stored_texts` holds the current text under each of `ids_to_look_up` that exists. An erased
    memory's is empty: it keeps its id, so that its row is refused and can't return under another.
    """
    held = [
        (record, stored_texts[record.short_id])
        for record in records
        if record.short_id and stored_texts.get(record.short_id)
    ]
    alike = sum(_titles_agree(record, text) and record.began in text for record, text in held)
    is_same_register = alike * 2 >= len(held)

    def takes_short_id(record: Record) -> bool:
        if not record.short_id or record.memory.id in stored_texts:
            return False
        text = stored_texts.get(record.short_id)
        if text is None:
            return is_same_register
        is_edited = is_same_register and (_titles_agree(record, text) or record.began in text)
        return is_edited or text in (record.memory.text, "")

    return [
        replace(record, memory=replace(record.memory, id=record.short_id))
        if takes_short_id(record)
        else record
        for record in records
    ]


def _titles_agree(record: Record, stored_text: str) -> bool:
    titles = [text.partition("\n")[0] for text in (record.memory.text, stored_text)]
    one, other = (set(content_stems(title)) for title in titles)
    return len(one & other) * 2 > len(one | other) or titles[0] == titles[1]
