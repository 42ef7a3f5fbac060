"""The text of a PDF."""

import io
import logging

import pypdf
from pypdf.errors import LimitReachedError

from sentinel.errors import TooLargeError
from sentinel.imports.files import MIB, InputFile
from sentinel.imports.source import NothingToImportError, Skipped
from sentinel.schemas.fields import MAX_MEMORY_CHARACTERS

MAX_PDF_BYTES = 128 * MIB
MAX_PAGES = 2_000
MAX_STREAM_BYTES = 8 * MIB
MAX_CONTENT_BYTES = 32 * MIB

# pypdf logs each small repair that it makes, which would otherwise land on stderr.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def pdf_text(file: InputFile) -> tuple[str, list[Skipped]]:
    content = file.read_whole(MAX_PDF_BYTES)
    limits = pypdf.apply_configuration(
        zlib_maximum_output_length=MAX_STREAM_BYTES,
        lzw_maximum_output_length=MAX_STREAM_BYTES,
        run_length_maximum_output_length=MAX_STREAM_BYTES,
        brotli_maximum_output_length=MAX_STREAM_BYTES,
        array_based_stream_maximum_output_length=MAX_STREAM_BYTES,
    )
    with file.parsing("PDF"), limits:
        try:
            pages = _page_texts(file, pypdf.PdfReader(io.BytesIO(content)))
        except LimitReachedError as error:
            raise TooLargeError(
                f"{file.name}: A part of it expands past {MAX_STREAM_BYTES // MIB} MiB, "
                "or is too intricate. Print it to a new PDF."
            ) from error
    if not any(pages):
        raise NothingToImportError(
            f"{file.name}: Has no text. If it is a scan, run OCR on it first."
        )
    blank = [
        Skipped(f"{file.name}, page {number}", "Has no text. If it is a scan, run OCR on it first.")
        for number, text in enumerate(pages, 1)
        if not text
    ]
    return "\n\n".join(filter(None, pages)), blank


def _page_texts(file: InputFile, reader: pypdf.PdfReader) -> list[str]:
    if len(reader.pages) > MAX_PAGES:
        raise TooLargeError(f"{file.name}: Has more than {MAX_PAGES:,} pages. Split it.")
    expanded = 0
    for page in reader.pages:
        if (drawing := page.get_contents()) is not None:
            expanded += len(drawing.get_data())
            file.refuse_expansion(expanded, MAX_CONTENT_BYTES)
    texts: list[str] = []
    for page in reader.pages:
        texts.append(page.extract_text().strip())
        if sum(map(len, texts)) > MAX_MEMORY_CHARACTERS:
            break  # Already too long for a memory, which the caller reports.
    return texts
