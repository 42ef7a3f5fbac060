"""Reads a PDF page into the words that a reader sees on it, each with its place."""

import math
import re
from bisect import bisect_left
from collections import Counter
from ctypes import addressof, c_double, create_string_buffer
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from sentinel.imports.formats.blocks import SYMBOLS
from sentinel.imports.formats.pdf.drawing import is_white, read_drawing
from sentinel.imports.formats.pdf.marks import annotation_words, drawn_words, struck_out_boxes
from sentinel.imports.formats.pdf.shapes import Box, PdfPage, Word

# PDFium writes the hyphen at a line's end as U+0002, and goes on with no line break.
_WORD = re.compile("[^\\s\x00\x02\ufffe]+[\x02\ufffe]?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_SPELLING = SYMBOLS | str.maketrans({"\x02": "-", "\ufffe": "-", **_LIGATURES})
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|cmbx", re.IGNORECASE)
_DINGBAT_FONT = re.compile(rb"wingdings(?![ -]?[23])", re.IGNORECASE)
_SAMPLED_WORDS = 40
_NARROWEST_SPACE = 0.12
_SCAN_SHARE = 0.5


class _Style(NamedTuple):
    size: float
    degrees: int
    is_bold: bool
    is_dingbats: bool
    is_invisible: bool
    is_white: bool


def read_page(page: Any, form: Any) -> PdfPage:
    text_page = page.get_textpage()
    try:
        return _PageReader(page, text_page.raw).read(form)
    finally:
        text_page.close()


class _PageReader:
    def __init__(self, page: Any, text_page: Any) -> None:
        self._page, self._text_page = page, text_page
        self._styles: dict[int, _Style] = {}
        self._rect, self._x, self._y = pdfium.FS_RECTF(), c_double(), c_double()
        unicode = pdfium.FPDFText_GetUnicode
        codes = [unicode(text_page, at) for at in range(pdfium.FPDFText_CountChars(text_page))]
        self._text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        self._spans = [word.span() for word in _WORD.finditer(self._text)]

        # The page is turned so that most of its text runs from left to right.
        sample = self._spans[:: len(self._spans) // _SAMPLED_WORDS + 1]
        turns = Counter(self._style(start).degrees for start, _ in sample)
        self._degrees = max((0, 90, 180, 270), key=lambda degrees: turns[degrees])
        self._cos, self._sin = (round(f(math.radians(self._degrees))) for f in (math.cos, math.sin))
        self._origin = (0.0, 0.0)
        self._origin = self._place(*page.get_bbox())[:2]
        self._bounds = self._place(*page.get_bbox())

        self._drawing = read_drawing(page.raw, self._place)
        strokes = self._drawing.rules + struck_out_boxes(page.raw, self._place)
        self._strokes = sorted((rule for rule in strokes if rule.width > rule.height), key=_middle)
        self._has_unseen_text = False

    def read(self, form: Any) -> PdfPage:
        drawing = self._drawing
        page = PdfPage(self._bounds.width, self._bounds.height, [], drawing.rules)
        area = sum(picture.width * picture.height for picture in drawing.pictures)
        page.is_a_picture = area > _SCAN_SHARE * page.width * page.height
        page.pictures = len(drawing.pictures)
        slanted = []
        for start, end in self._spans:
            style = self._style(start)
            word = self._word(start, end, style)
            if style.degrees == self._degrees:
                page.words += self._as_shown(word, start, end)
            elif style.degrees % 90:
                slanted.append(word.text)
            else:
                page.turned_words.append(word)
        page.has_unseen_text = self._has_unseen_text
        page.asides = [" ".join(slanted)] if slanted else []
        page.words = drawn_words(drawing.marks, page.words)
        page.words += annotation_words(self._page.raw, form, self._place, page.words)
        return page

    def _as_shown(self, word: Word, start: int, end: int) -> list[Word]:
        """The word without its unseen letters, and with a footnote's number raised."""
        style, strokes = self._style(start), self._strokes_through(word)
        is_one_piece = self._style(end - 1) is style and not strokes
        if is_one_piece or _SURROGATE.search(self._text, start, end):
            return [word] if self._is_seen(word, style, strokes) else []
        letters = [self._word(at, at + 1, self._style(at)) for at in range(start, end)]
        kept = [
            (letter, letters[at - 1] if at else letter)
            for at, letter in enumerate(letters)
            if self._is_seen(letter, self._style(start + at), self._strokes_through(letter))
        ]
        main = max((letter for letter, _ in kept), key=lambda each: each.size, default=word)
        words: list[Word] = []
        for letter, before in kept:
            # PDFium misses a space that kerning has narrowed.
            if not words or letter.left - before.right > _NARROWEST_SPACE * main.size:
                left = letter.left if words else word.left
                words.append(Word("", left, word.right, main.baseline, main.size, main.is_bold))
            words[-1].text += letter.text_beside(main)
        return words

    def _strokes_through(self, word: Word) -> list[Box]:
        top, bottom = word.baseline - 0.5 * word.size, word.baseline - 0.14 * word.size
        first, last = (bisect_left(self._strokes, y, key=_middle) for y in (top, bottom))
        level = self._strokes[first:last]
        return [rule for rule in level if rule.left < word.right and rule.right > word.left]

    def _is_seen(self, word: Word, style: _Style, strokes: list[Box]) -> bool:
        """Whether a reader sees it unstruck. Invisible text over a picture is its OCR."""
        x, y = word.centre
        behind = self._drawing.pictures if style.is_invisible else self._drawing.grounds
        is_blank = (style.is_invisible or style.is_white) and not any(b.holds(x, y) for b in behind)
        is_struck = any(rule.left <= x <= rule.right for rule in strokes)
        is_seen = self._bounds.holds(x, y) and word.size >= 1.5 and not (is_blank or is_struck)
        self._has_unseen_text |= not is_seen
        return is_seen

    def _word(self, start: int, end: int, style: _Style) -> Word:
        first, last = self._box(start), self._box(end - 1)
        pdfium.FPDFText_GetCharOrigin(self._text_page, start, self._x, self._y)
        baseline = self._turned(self._x.value, self._y.value)[1]
        text = self._text[start:end]
        if style.is_dingbats:
            text = "".join(chr(ord(each) | 0xF000) if ord(each) < 256 else each for each in text)
        if not (text.isascii() and text.isprintable()):
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = text.translate(_SPELLING)
        left, right = min(first.left, last.left), max(first.right, last.right)
        return Word(text, left, right, baseline, style.size, style.is_bold)

    def _box(self, at: int) -> Box:
        rect = self._rect
        pdfium.FPDFText_GetLooseCharBox(self._text_page, at, rect)
        return self._place(rect.left, rect.bottom, rect.right, rect.top)

    def _style(self, at: int) -> _Style:
        shape = pdfium.FPDFText_GetTextObject(self._text_page, at)
        if not shape:
            return _Style(10, 0, False, False, False, False)
        if (key := addressof(shape.contents)) not in self._styles:
            matrix, font = pdfium.FS_MATRIX(), create_string_buffer(128)
            pdfium.FPDFText_GetMatrix(self._text_page, at, matrix)
            pdfium.FPDFText_GetFontInfo(self._text_page, at, font, len(font), None)
            size = pdfium.FPDFText_GetFontSize(self._text_page, at)
            # The determinant gives the height, whether or not the letters are slanted or narrowed.
            scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (
                math.hypot(matrix.a, matrix.b) or 1
            )
            mode = pdfium.FPDFTextObj_GetTextRenderMode(shape)
            self._styles[key] = _Style(
                size=round(abs(size) * scale, 1),
                # To the nearest 15 degrees, since a scan's lines are never quite level.
                degrees=round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360,
                is_bold=bool(_BOLD_FONT.search(font.value))
                or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
                is_dingbats=bool(_DINGBAT_FONT.search(font.value)),
                is_invisible=mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
                is_white=mode == pdfium.FPDF_TEXTRENDERMODE_FILL and is_white(shape),
            )
        return self._styles[key]

    def _turned(self, x: float, y: float) -> tuple[float, float]:
        left, top = self._origin
        return x * self._cos + y * self._sin - left, x * self._sin - y * self._cos - top

    def _place(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        (x0, y0), (x1, y1) = self._turned(x0, y0), self._turned(x1, y1)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _middle(rule: Box) -> float:
    return (rule.top + rule.bottom) / 2
