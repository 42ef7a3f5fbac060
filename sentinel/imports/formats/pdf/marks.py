"""Words for what a PDF shows without text: form values, tick boxes and drawn bullets."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, cast, create_string_buffer
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from sentinel.imports.formats.blocks import BULLET, TICKED, UNTICKED
from sentinel.imports.formats.pdf.drawing import Mark, Placing
from sentinel.imports.formats.pdf.shapes import Box, Word

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FLAG = 1 << 13
_TICKS = ("x", "X", "✓", "✔", "✗", "✘")
_SMALLEST_BOX = 6.5
_MOST_MARKS = 400
_USUAL_SIZE = 10


def annotation_words(page: Any, form: Any, place: Placing, words: list[Word]) -> list[Word]:
    """The values in a page's form fields, and text that was typed onto it."""
    found = []
    for annotation, kind, box in _annotations(page, place):
        if kind == pdfium.FPDF_ANNOT_WIDGET and form:
            value = _field_value(form, annotation)
        elif kind == pdfium.FPDF_ANNOT_FREETEXT:
            value = _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        else:
            continue
        if value := " ".join(value.split()):
            label = _beside(box, words)
            baseline, size = (
                (label.baseline, label.size) if label else (box.top + _USUAL_SIZE, _USUAL_SIZE)
            )
            right = min(box.right, box.left + len(value) * size / 2)
            found.append(Word(value, box.left, right, baseline, size))
    return found


def struck_out_boxes(page: Any, place: Placing) -> list[Box]:
    """The line that each strike-out annotation draws through its text."""
    lines = []
    quad = pdfium.FS_QUADPOINTSF()
    for annotation, kind, box in _annotations(page, place):
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            boxes = [
                place(quad.x1, quad.y1, quad.x2, min(quad.y3, quad.y4))
                for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation))
                if pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
            ]
            for left, top, right, bottom in boxes or [box]:
                lines.append(Box(left, (top + bottom) / 2, right, (top + bottom) / 2))
    return lines


def drawn_words(marks: list[Mark], words: list[Word]) -> list[Word]:
    """The words, with one more for each bullet or tick box that is drawn beside them."""
    if len(marks) > _MOST_MARKS:
        return words
    taken: list[Box] = []
    for mark in sorted(marks, key=lambda each: -each.box.width):
        box = mark.box
        is_square = 0.8 < box.width / box.height < 1.25 and not mark.is_slanted
        if not is_square or any(_is_in(box, each) for each in taken):
            continue
        within = [word for word in words if box.holds(*word.centre)]
        others = [word for word in words if word not in within] if within else words
        label = _beside(box, others)
        if label and (text := _sign(mark, marks, within, label)):
            taken.append(box)
            words = [*others, Word(text, box.left, box.right, label.baseline, label.size)]
    return words


def _sign(mark: Mark, marks: list[Mark], within: list[Word], label: Word) -> str | None:
    box = mark.box
    if any(word.text not in _TICKS for word in within):
        return None
    if box.width < _SMALLEST_BOX:
        return BULLET if 0 < label.left - box.right < 3 * label.size else None
    inner = [each for each in marks if _is_in(each.box, box)]
    if within or any(m.is_slanted or (m.is_solid and m.box.width < 0.8 * box.width) for m in inner):
        return TICKED
    return None if all(each.is_solid for each in inner) else UNTICKED


def _is_in(inner: Box, outer: Box) -> bool:
    return outer.holds((inner.left + inner.right) / 2, (inner.top + inner.bottom) / 2)


def _beside(box: Box, words: list[Word]) -> Word | None:
    """The nearest word on the box's own first line."""
    level = [word for word in words if box.top - 2 <= word.centre[1] <= box.bottom + 2]
    return min(
        level,
        key=lambda word: (
            min(abs(word.left - box.right), abs(box.left - word.right))
            + 3 * abs(word.centre[1] - box.top)
        ),
        default=None,
    )


def _annotations(page: Any, place: Placing) -> Iterator[tuple[Any, int, Box]]:
    rect = pdfium.FS_RECTF()
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, at)
        try:
            is_shown = not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN
            if is_shown and pdfium.FPDFAnnot_GetRect(annotation, rect):
                box = place(rect.left, rect.bottom, rect.right, rect.top)
                yield annotation, pdfium.FPDFAnnot_GetSubtype(annotation), box
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _field_value(form: Any, field: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, field)
    if kind in _BOXES:
        return TICKED if pdfium.FPDFAnnot_IsChecked(form, field) else UNTICKED
    if kind in _CHOICES and (
        chosen := [
            _string(partial(pdfium.FPDFAnnot_GetOptionLabel, form, field, at))
            for at in range(pdfium.FPDFAnnot_GetOptionCount(form, field))
            if pdfium.FPDFAnnot_IsOptionSelected(form, field, at)
        ]
    ):
        return ", ".join(chosen)
    is_a_password = pdfium.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD_FLAG
    if kind in (pdfium.FPDF_FORMFIELD_TEXTFIELD, *_CHOICES) and not is_a_password:
        return _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, field))
    return ""


def _string(get: Callable[[Any, int], int]) -> str:
    """The text from a PDFium call that fills a buffer with UTF-16, once its length is known."""
    buffer = create_string_buffer(max(get(None, 0), 2))
    get(cast(buffer, POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "replace")
