"""Prints web pages as people do: to PDF with Chromium, and to Word and PDF with LibreOffice."""

import base64
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from tests.support.browser import chromium

RUNNING_HEADER = "Example Ltd, for internal use"


def print_with_chromium(pages, folder):
    """A PDF of each page, with a running header and page numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    margin = '<div style="font-size: 8pt; margin: auto">{}</div>'.format
    options = {
        "displayHeaderFooter": True,
        "headerTemplate": margin(RUNNING_HEADER),
        "footerTemplate": margin("Page <span class=pageNumber></span>"),
        **dict.fromkeys(("marginTop", "marginBottom", "marginLeft", "marginRight"), 0.9),
    }
    with chromium() as driver:
        for page in pages:
            driver.get(page.absolute().as_uri())
            printed = driver.execute_cdp_cmd("Page.printToPDF", options)
            (folder / f"{page.stem}.pdf").write_bytes(base64.b64decode(printed["data"]))
    return [folder / f"{page.stem}.pdf" for page in pages]


def save_as_word(pages, folder):
    """A Word document of each page, with a running header and page numbers."""
    paths = convert(pages, "docx:MS Word 2007 XML", folder, "--infilter=HTML (StarWriter)")
    for path in paths:
        document = docx.Document(path)
        section = document.sections[0]
        section.header.paragraphs[0].text = RUNNING_HEADER
        section.top_margin = section.bottom_margin = docx.shared.Cm(2.5)
        section.header_distance = section.footer_distance = docx.shared.Cm(1.25)
        number = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
        section.footer.paragraphs[0]._p.append(parse_xml(number))
        document.save(path)
    return paths


def convert(paths, kind, folder, *flags):
    """Save each file as another kind, with LibreOffice."""
    if not (office := shutil.which("soffice")):
        pytest.skip("Needs soffice on PATH (Debian: libreoffice-writer, libreoffice-calc).")
    with tempfile.TemporaryDirectory() as profile:
        own_profile = f"-env:UserInstallation={Path(profile).as_uri()}"
        command = [office, own_profile, "--headless", *flags, "--convert-to", kind]
        subprocess.run([*command, "--outdir", folder, *paths], check=True, capture_output=True)
    return [folder / f"{path.stem}.{kind.partition(':')[0]}" for path in paths]
