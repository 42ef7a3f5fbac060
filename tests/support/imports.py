"""Small files of each kind that import reads, and what it makes of them."""

from sentinel.errors import InvalidInputError
from sentinel.imports.document_matching import document_record
from sentinel.imports.documents import read_document
from sentinel.imports.files import InputFile
from sentinel.imports.listing import list_paths
from sentinel.imports.options import ImportOptions
from sentinel.imports.readers import is_document, read_tables
from sentinel.imports.source import Record, Skipped, Source, skipped_source
from tests.support.pdf import at, pdf_of


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def document_at(path, **options):
    return read_document(InputFile(path), ImportOptions(**options))


def read_path(path, options):
    """The sources in a file or folder, with no regard to what is stored."""
    listing = list_paths([path])
    for file in listing.files:
        try:
            if is_document(file, options):
                document = read_document(file, options)
                record = document_record(file.name, document, options)
                yield Source(file.name, document.mapping, iter([record, *document.left_out]))
            else:
                yield from read_tables(file, options)
        except InvalidInputError as error:
            if file.is_named:
                raise
            yield skipped_source(file.name, error.detail)
    yield from (skipped_source(each.where, each.reason) for each in listing.left_out)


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
