import docx
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from tests.support.imports import document_at

W = nsdecls("w")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def item(text, list_id, level=0):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f"<w:p {W}><w:pPr>{numbering}</w:pPr>{run(text)}</w:p>"


@pytest.fixture
def document():
    document = docx.Document()
    document.add_heading("Policy", 0)
    return document


@pytest.fixture
def read(document, tmp_path):
    def read(*paragraphs):
        for xml in paragraphs:
            document.element.body.sectPr.addprevious(parse_xml(xml))
        document.save(tmp_path / "a.docx")
        return document_at(tmp_path / "a.docx").text.removeprefix("Policy\n\n")

    return read


def test_numbers_are_counted_as_word_counts_them(document, read):
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (style, text) in enumerate(
            [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")]
        )
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    document.part.numbering_part.element.extend(
        parse_xml(xml)
        for xml in (
            f'<w:abstractNum {W} w:abstractNumId="50">{levels}</w:abstractNum>',
            f'<w:num {W} w:numId="50"><w:abstractNumId w:val="50"/></w:num>',
            f'<w:num {W} w:numId="51"><w:abstractNumId w:val="50"/>{restart}</w:num>',
        )
    )
    places = [(50, 0), (50, 1), (50, 2), (50, 2), (50, 0), (50, 1), (51, 0), (51, 0)]

    assert read(*(item("x", *place) for place in places)).split("\n") == [
        *("1. x", "   - 1.1 x", "     - (i) x", "     - (ii) x", "2. x", "   - 2.1 x"),
        *("7. x", "8. x"),
    ]


@pytest.mark.parametrize(
    "unseen",
    [
        *(run("500", f"<w:{switch}/>") for switch in ("strike", "dstrike", "vanish")),
        run("500", '<w:rStyle w:val="Gone"/>'),
        "<w:del><w:r><w:delText>500</w:delText></w:r></w:del>",
        f"<w:moveFrom>{run('500')}</w:moveFrom>",
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>",
    ],
)
def test_only_what_is_in_force_is_read(document, read, unseen):
    document.styles.add_style("Gone", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    kept = run("50 euros.", '<w:strike w:val="0"/>')

    assert read(f"<w:p {W}>{run('Up to ')}{unseen}<w:ins>{kept}</w:ins></w:p>") == "Up to 50 euros."


@pytest.mark.parametrize(
    ("control", "shown"),
    [
        ('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>', "☒"),
        ('<w:checkBox><w:default w:val="1"/></w:checkBox>', "☒"),
        ('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>', "☐"),
        (
            '<w:ddList><w:result w:val="1"/>'
            '<w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList>',
            "No",
        ),
    ],
)
def test_a_form_field_shows_its_value(read, control, shown):
    field = (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{control}</w:ffData></w:fldChar></w:r>'
    )

    assert read(f"<w:p {W}>{run('Agreed: ')}{field}</w:p>") == f"Agreed: {shown}"


def test_a_wingdings_box_is_a_tick_box(read):
    box = '<w:r><w:sym w:font="Wingdings" w:char="{}"/></w:r>'.format

    assert (
        read(f"<w:p {W}>{box('F0A8')}{run(' Yes ')}{box('F0FE')}{run(' No')}</w:p>") == "☐ Yes ☒ No"
    )


def test_merged_cells_and_a_header_of_two_rows(document, read):
    table = document.add_table(4, 3)
    for start, end in [((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0)), ((3, 1), (3, 2))]:
        table.cell(*start).merge(table.cell(*end))
    texts = {(0, 0): "Data", (0, 1): "Email", (1, 1): "inside", (1, 2): "outside"}
    for place, text in (texts | {(2, 0): "Payroll", (2, 2): "No", (3, 1): "A | B"}).items():
        table.cell(*place).text = text

    assert read().split("\n") == [
        *("| Data | Email inside | Email outside |", "| --- | --- | --- |"),
        *("| Payroll |  | No |", r"| Payroll | A \| B | A \| B |"),
    ]


def test_a_page_header_dates_the_document_but_is_not_its_text(document, read, tmp_path):
    document.sections[0].header.paragraphs[0].text = "Version: 3 | Effective date: 14 March 2026"

    assert read(f"<w:p {W}>{run('Lock it.')}</w:p>") == "Lock it."
    found = document_at(tmp_path / "a.docx")
    assert (str(found.effective_at.date()), found.version) == ("2026-03-14", "3")
