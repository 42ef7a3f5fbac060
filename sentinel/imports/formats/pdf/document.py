"""Reads a PDF's pages into one text."""

import re
from collections import Counter

import pypdfium2

from sentinel.errors import TooLargeError
from sentinel.imports.formats.blocks import (
    SCAN,
    Content,
    ContentBlock,
    Paragraph,
    is_only_a_stamp,
    refuse_long_text,
    unread_notes,
)
from sentinel.imports.formats.markdown import to_markdown
from sentinel.imports.formats.pdf.columns import in_reading_order
from sentinel.imports.formats.pdf.margins import remove_margins
from sentinel.imports.formats.pdf.pages import read_page
from sentinel.imports.formats.pdf.paragraphs import Run, Typesetting
from sentinel.imports.formats.pdf.ruled_tables import items_of
from sentinel.imports.formats.pdf.shapes import PageItem, PdfPage, TextLine
from sentinel.imports.source import Skipped

MAX_PAGES = 2_000
_DOTS = re.compile(r"(?:[.…] ?){5}")
_CONTENTS_LINE = re.compile(r"(.{1,200}?) ?(?:[.…] ?){5,}+\d{1,4}")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_NO_CHARACTERS = "Its fonts don't say which letters they draw. Run OCR on it first."
_TITLE_SIZE = 18
_MOST_MARGINS = 40


def pdf_content(pdf: bytes) -> Content:
    document = pypdfium2.PdfDocument(pdf)
    document.init_forms()
    pages = _pages(document)
    left_out = []
    for number, page in enumerate(pages, 1):
        if reason := _why_unread(page):
            left_out.append(Skipped(f"page {number}", reason))
            # A cover's title is often set over a picture, and is larger than a stamp.
            is_a_cover = number == 1 and any(not _why_unread(other) for other in pages)
            page.words = [word for word in page.words if is_a_cover and word.size >= _TITLE_SIZE]

    items = [items_of(page) for page in pages]
    margins = remove_margins(items, [page.height for page in pages], _body_size(items))
    for page in pages:
        margins += [*page.asides, " ".join(word.text for word in page.turned_words)]
    margins = [*filter(None, dict.fromkeys(margins))][:_MOST_MARGINS]
    runs = _runs(pages, items)
    blocks = _without_contents(Typesetting(runs, _body_size(items)).blocks(runs))

    notes = unread_notes(
        has_unseen_text=any(page.has_unseen_text for page in pages),
        pictures=sum(page.pictures for page in pages if page.words and not page.is_a_picture),
    )
    if any(re.search(r"[^\W\d]{2}", text) for text in margins):
        notes.append("Running headers, footers and stamps were left out.")
    return Content(
        text=to_markdown(blocks),
        title=document.get_metadata_value("Title"),
        margins=margins,
        notes=notes,
        left_out=left_out,
    )


def _pages(document: pypdfium2.PdfDocument) -> list[PdfPage]:
    if len(document) > MAX_PAGES:
        raise TooLargeError(f"Has more than {MAX_PAGES:,} pages. Split it.")
    form = document.formenv.raw if document.formenv else None
    pages: list[PdfPage] = []
    characters = 0
    for page in document:
        pages.append(read_page(page, form))
        page.close()
        characters += sum(len(word.text) for word in pages[-1].words)
        refuse_long_text(characters)
    return pages


def _why_unread(page: PdfPage) -> str | None:
    text = " ".join(word.text for word in page.words)
    inside = [word.text for word in page.words if 0.08 < word.baseline / page.height < 0.92]
    if not text or (page.is_a_picture and is_only_a_stamp(" ".join(inside))):
        return SCAN
    return _NO_CHARACTERS if len(_UNMAPPED.findall(text)) * 3 > len(text) else None


def _body_size(pages: list[list[PageItem]]) -> float:
    """The size of most of the text. A table counts for little, since its text is often smaller."""
    sizes = Counter[float]()
    for items in pages:
        for item in items:
            sizes[item.size] += len(item.text) if isinstance(item, TextLine) else 80
    return sizes.most_common(1)[0][0] if sizes else 0


def _right_edge(rights: list[float], page_width: float) -> float:
    """Where lines wrap: where many of them end, or else no nearer than a wide margin."""
    rights = sorted(rights)
    edge = rights[len(rights) * 19 // 20]
    is_reached_often = len(rights) > 7 and rights[len(rights) // 2] > 0.85 * edge
    return edge if is_reached_often else max(edge, 0.72 * page_width)


def _runs(pages: list[PdfPage], items: list[list[PageItem]]) -> list[Run]:
    """Each page's runs of lines. A page of short lines takes its edges from the others."""
    lefts: dict[tuple[int, int], float] = {}
    rights: dict[int, list[float]] = {}
    for number, (page, own) in enumerate(zip(pages, items, strict=True)):
        # Facing pages may have mirrored margins.
        side = (round(page.width), number % 2)
        lefts[side] = min([lefts.get(side, page.width), *(item.left for item in own)])
        rights.setdefault(side[0], []).extend(item.right for item in own)
    edges = {width: _right_edge(own, width) for width, own in rights.items() if own}

    runs = []
    for number, (page, own) in enumerate(zip(pages, items, strict=True)):
        for run, is_a_column in in_reading_order(own):
            if run and is_a_column:
                runs.append(Run(run, min(i.left for i in run), max(i.right for i in run)))
            elif run:
                width = round(page.width)
                runs.append(Run(run, lefts[width, number % 2], edges[width]))
    return runs


def _without_contents(blocks: list[ContentBlock]) -> list[ContentBlock]:
    """Leave out each line of a table of contents: a heading, a row of dots and a page number."""

    def letters(text: str) -> str:
        return re.sub(r"[\W\d_]", "", text).casefold()

    paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
    dotted = {id(each): each.text[:5_000] for each in paragraphs if _DOTS.search(each.text)}
    headings = {letters(each.text) for each in paragraphs if id(each) not in dotted}
    contents = {
        key
        for key, text in dotted.items()
        if (entries := _CONTENTS_LINE.findall(text)) and {*map(letters, entries)} <= headings
    }
    return [block for block in blocks if id(block) not in contents]
