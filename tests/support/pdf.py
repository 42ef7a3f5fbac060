"""Writes small PDFs, with text and lines at given places, from an A4 page's bottom left."""

import zlib

PICTURE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def at(x, y, text, size=11, bold=False, state=""):
    text = text.replace("(", r"\(").replace(")", r"\)")
    return f"q BT {state} /{'B' if bold else 'R'} {size} Tf {x} {y} Td ({text}) Tj ET Q"


def lines_at(x, y, text, **style):
    return [at(x, y - 14 * number, line, **style) for number, line in enumerate(text.split("\n"))]


def row_at(y, cells, lefts=(60, 220, 380), **style):
    return [at(x, y, cell, **style) for x, cell in zip(lefts, cells, strict=False) if cell]


def rule(x0, y0, x1, y1):
    return f"{x0} {y0} m {x1} {y1} l S"


def pdf_of(*pages, annotations=(), page_options=""):
    """Each page is a list of drawing commands. The annotations go on the first."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/{}/Encoding/WinAnsiEncoding>>".format
    fonts = f"<</Font<</R{font('Helvetica')}/B{font('Helvetica-Bold')}>>>>"
    notes = " ".join(f"{3 + n} 0 R" for n in range(len(annotations)))
    first = 3 + len(annotations)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{notes}]>>>>".encode(),
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode(),
        *(f"<</Type/Annot{annotation}>>".encode() for annotation in annotations),
    ]
    for number, commands in enumerate(pages):
        stream = zlib.compress("\n".join(commands).encode("cp1252"))
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources{fonts}{page_options}"
            f"/Annots[{'' if number else notes}]/Contents {len(objects) + 2} 0 R>>".encode(),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(stream), stream),
        ]
    pdf, places = bytearray(b"%PDF-1.7\n"), []
    for number, body in enumerate(objects, 1):
        places.append(f"{len(pdf):010} 00000 n \n")
        pdf += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size = len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(places)}"
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(pdf)}\n%%EOF\n"
    return bytes(pdf) + (index + trailer).encode()
