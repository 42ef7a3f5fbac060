"""Reads a PDF page into the words that a reader sees on it, each with its place."""

import math
import re
from collections import Counter
from ctypes import addressof, c_double, create_string_buffer
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from sentinel.imports.formats.blocks import SUPERSCRIPTS, SYMBOLS
from sentinel.imports.formats.pdf.drawing import Drawing, is_white, read_drawing
from sentinel.imports.formats.pdf.marks import annotation_words, drawn_words, struck_out_boxes
from sentinel.imports.formats.pdf.shapes import Box, Page, Word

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


def read_page(page: Any, form: Any) -> Page:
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

    def read(self, form: Any) -> Page:
        drawing = read_drawing(self._page.raw, self._place)
        page = Page(self._bounds.width, self._bounds.height, [], drawing.rules)
        area = sum(picture.width * picture.height for picture in drawing.pictures)
        page.is_a_picture = area > _SCAN_SHARE * page.width * page.height
        page.pictures = len(drawing.pictures)
        strokes: dict[int, list[Box]] = {}
        for rule in drawing.rules + struck_out_boxes(self._page.raw, self._place):
            if rule.width > rule.height:
                strokes.setdefault(round((rule.top + rule.bottom) / 2), []).append(rule)

        slanted = []
        for start, end in self._spans:
            style = self._style(start)
            word = self._word(start, end, style)
            if style.degrees != self._degrees:
                if style.degrees % 90:
                    slanted.append(word.text)
                else:
                    page.turned_words.append(word)
            elif self._is_hidden(word, style, drawing):
                page.has_unseen_text = True
            else:
                page.words += self._as_shown(word, start, end, strokes, page)
        page.asides = [" ".join(slanted)] if slanted else []
        page.words = drawn_words(drawing.marks, page.words)
        page.words += annotation_words(self._page.raw, form, self._place, page.words)
        return page

    def _is_hidden(self, word: Word, style: _Style, drawing: Drawing) -> bool:
        """Invisible text over a picture is its OCR, and counts as seen."""
        if not self._bounds.holds(*word.centre) or word.size < 1.5:
            return True
        behind = drawing.pictures if style.is_invisible else drawing.grounds
        return (style.is_invisible or style.is_white) and not any(
            box.holds(*word.centre) for box in behind
        )

    def _as_shown(
        self, word: Word, start: int, end: int, strokes: dict[int, list[Box]], page: Page
    ) -> list[Word]:
        """The word without its struck letters, and with a footnote's number raised."""
        heights = range(
            math.ceil(word.baseline - 0.5 * word.size),
            math.floor(word.baseline - 0.14 * word.size) + 1,
        )
        crossing = [
            rule
            for height in (heights if strokes else ())
            for rule in strokes.get(height, ())
            if rule.left < word.right and rule.right > word.left
        ]
        is_one_piece = self._style(end - 1) is self._style(start)
        if (is_one_piece and not crossing) or _SURROGATE.search(self._text, start, end):
            return [word]
        letters = [self._word(at, at + 1, self._style(at)) for at in range(start, end)]

        def is_struck(letter: Word) -> bool:
            return any(rule.left <= letter.centre[0] <= rule.right for rule in crossing)

        kept = [letter for letter in letters if not is_struck(letter)]
        page.has_unseen_text |= len(kept) < len(letters)
        if not kept:
            return []
        main = max(kept, key=lambda letter: letter.size)
        words: list[Word] = []
        for before, letter in pairwise([None, *letters]):
            if not letter or is_struck(letter):
                continue
            is_raised = letter.size < 0.9 * main.size and letter.baseline < main.baseline - 0.15 * main.size
            # PDFium misses a space that kerning has narrowed.
            if not words or (before and letter.left - before.right > _NARROWEST_SPACE * main.size):
                left = letter.left if words else word.left
                words.append(Word("", left, word.right, main.baseline, main.size, main.is_bold))
            words[-1].text += letter.text.translate(SUPERSCRIPTS) if is_raised else letter.text
        return words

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
