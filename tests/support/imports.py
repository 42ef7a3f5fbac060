"""Small files of each kind that import reads, and what it makes of them."""

from sentinel.imports.documents import read_document
from sentinel.imports.files import InputFile
from sentinel.imports.options import ImportOptions
from sentinel.imports.reading import Record, Skipped, read_path
from tests.support.pdf import at, pdf_of


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def document_at(path, **options):
    return read_document(InputFile(path), ImportOptions(**options))


def everything_in(path, **options):
    return [each for source in read_path(path, ImportOptions(**options)) for each in source.records]


def records_in(path, **options):
    return [each for each in everything_in(path, **options) if isinstance(each, Record)]


def memories_in(path, **options):
    return [record.memory for record in records_in(path, **options)]


def skipped_in(path, **options):
    found = everything_in(path, **options)
    return {each.where: each.reason for each in found if isinstance(each, Skipped)}


def mapping_of(path, **options):
    return next(read_path(path, ImportOptions(**options))).mapping


def write_workbook(path, sheets, adjust=lambda workbook: None):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    adjust(workbook)
    workbook.save(path)
    return path


def write_pdf(path, pages):
    """Each page is a list of lines, set one under the other."""
    placed = [[at(50, 750 - 14 * n, line) for n, line in enumerate(lines)] for lines in pages]
    return write(path, pdf_of(*placed))
