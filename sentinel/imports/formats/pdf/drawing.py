"""Reads what is drawn on a PDF page besides text: rules, bullets, tick boxes and pictures."""

from collections.abc import Callable, Iterator
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from sentinel.imports.formats.pdf.shapes import Box

# From two corners in the page's own coordinates to a box on the page as it is read.
Placing = Callable[[float, float, float, float], Box]

_THIN = 2.5
_SMALLEST_MARK, _LARGEST_MARK = 1.8, 17
_LONGEST_PATH = 2_000
_DEEPEST_FORM = 8


class Mark(NamedTuple):
    """A shape of a letter's size. A tick or a cross `is_slanted`."""

    box: Box
    is_solid: bool
    is_slanted: bool


@dataclass
class Drawing:
    """A page's shapes. `grounds` are the areas against which white text would show."""

    rules: list[Box] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    grounds: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)


def read_drawing(page: Any, place: Placing) -> Drawing:
    drawing = Drawing()
    objects = (
        pdfium.FPDFPage_GetObject(page, at) for at in range(pdfium.FPDFPage_CountObjects(page))
    )
    for shape, kind, outer in _shapes(objects, PdfMatrix(), 0):
        corners = [c_float() for _ in range(4)]
        pdfium.FPDFPageObj_GetBounds(shape, *corners)
        box = place(*outer.on_rect(*(corner.value for corner in corners)))
        if kind == pdfium.FPDF_PAGEOBJ_PATH:
            _add_path(drawing, shape, box, _matrix(shape).multiply(outer), place)
        else:
            drawing.grounds.append(box)
            drawing.pictures += [box] if kind == pdfium.FPDF_PAGEOBJ_IMAGE else []
    return drawing


def is_white(shape: Any) -> bool:
    """Whether a shape or a text is filled with white, or with nothing."""
    colour = [c_uint() for _ in range(4)]
    if not pdfium.FPDFPageObj_GetFillColor(shape, *colour):
        return False
    return min(part.value for part in colour[:3]) >= 250 or colour[3].value == 0


def _shapes(
    objects: Iterator[Any], outer: PdfMatrix, depth: int
) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for shape in objects:
        kind = pdfium.FPDFPageObj_GetType(shape)
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            count = pdfium.FPDFFormObj_CountObjects(shape)
            inner = iter([pdfium.FPDFFormObj_GetObject(shape, at) for at in range(count)])
            yield from _shapes(inner, _matrix(shape).multiply(outer), depth + 1)
        elif kind != pdfium.FPDF_PAGEOBJ_TEXT:
            yield shape, kind, outer


def _matrix(shape: Any) -> PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(shape, matrix)
    return PdfMatrix.from_raw(matrix)


def _add_path(drawing: Drawing, path: Any, box: Box, matrix: PdfMatrix, place: Placing) -> None:
    fill, stroke = c_int(), c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    is_solid = bool(fill.value) and not is_white(path)
    if not (is_solid or stroke.value):
        return
    if is_solid:
        drawing.grounds.append(box)
    outlines = _outlines(path, matrix)
    if min(box.width, box.height) > _SMALLEST_MARK and max(box.width, box.height) <= _LARGEST_MARK:
        steps = (pair for points in outlines for pair in pairwise(points))
        is_slanted = any(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 1 for a, b in steps)
        drawing.marks.append(Mark(box, is_solid, is_slanted))
        if not stroke.value or 0.8 < box.width / box.height < 1.25:
            return
    for points in outlines:
        if stroke.value:
            pieces = [place(*start, *end) for start, end in pairwise(points)]
        else:
            xs, ys = zip(*points, strict=True)
            pieces = [place(min(xs), min(ys), max(xs), max(ys))]
        drawing.rules += [
            piece
            for piece in pieces
            if min(piece.width, piece.height) <= _THIN < max(piece.width, piece.height)
        ]


def _outlines(path: Any, matrix: PdfMatrix) -> list[list[tuple[float, float]]]:
    """The points of each part of a path that has no curve."""
    outlines: list[list[tuple[float, float]]] = []
    x, y = c_float(), c_float()
    for at in range(min(pdfium.FPDFPath_CountSegments(path), _LONGEST_PATH)):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO or not outlines:
            outlines.append([])
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return [points for points in outlines if len(points) > 1]
