"""Small files of each kind that import reads, and what it makes of them."""

import zlib

from sentinel.imports.options import ImportOptions
from sentinel.imports.reading import Record, Skipped, read_path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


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
    """Each page is a list of lines."""
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def names(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
                for key, value in entries.items()
            }
        )

    writer = PdfWriter()
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        drawing = "".join(f"({line}) Tj 0 -14 Td " for line in lines)
        stream = StreamObject()
        stream.set_data(zlib.compress(f"BT /F1 11 Tf 50 750 Td {drawing}ET".encode()))
        stream.update(names(Filter="/FlateDecode"))
        page.update(
            names(Resources=names(Font=names(F1=font)), Contents=writer._add_object(stream))
        )
    writer.write(path)
    return path
