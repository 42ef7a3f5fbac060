import csv
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from sentinel.imports.number_formats import displayed
from tests.support.imports import mapping_of, memories_in, skipped_in, write, write_workbook
from tests.support.printing import convert

HEADER = ["Risk", "Likelihood", "Impact", "Score", "Response"]
RISKS = [["Power cut", 2, 3, 6, "Buy a UPS"], ["Supplier fails", 3, 4, 12, "Second source"]]


@pytest.fixture(params=["xlsx", "csv"])
def sheet(request, tmp_path):
    def save(rows):
        path = tmp_path / f"risks.{request.param}"
        if request.param == "xlsx":
            return write_workbook(path, {"Risks": rows})
        width = max(map(len, rows))
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([*row, *[""] * (width - len(row))] for row in rows)
        return path

    return save


def titles_in(path):
    return [memory.text.partition("\n")[0] for memory in memories_in(path)]


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        *[(0.35, "0.0%", "35.0%"), (1, "0%", "100%"), (120000, '"£"#,##0', "£120,000")],
        *[(1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"), (7, '"R-"000', "R-007"), (2.5, "0", "3")],
        *[(-40, "#,##0;[Red](#,##0)", "(40)"), (-40, "0;[Red]0", "-40"), (-4, "$0", "-$4")],
        *[
            (1250000, '0.0,,"m"', "1.3m"),
            (48, 'General" hours"', "48 hours"),
            (0.5, "# ?/?", "0.5"),
        ],
        (1500, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,500.00"),
    ],
)
def test_a_number_is_written_as_its_format_shows_it(number, number_format, shown):
    assert displayed(number, number_format) == shown


@settings(derandomize=True)
@given(st.integers(-(10**12), 10**12), st.text('0#,.%;"\\[]$_*? a', max_size=12))
def test_a_format_keeps_the_value_and_no_format_raises(cents, any_format):
    assert Decimal(displayed(cents / 100, "#,##0.00").replace(",", "")) * 100 == cents
    assert isinstance(displayed(cents / 100, any_format), str)


@pytest.mark.parametrize("kind", ["xlsx", pytest.param("xls", marks=pytest.mark.slow)])
def test_a_sheet_is_read_as_it_is_displayed(tmp_path, kind):
    def adjust(workbook):
        sheet = workbook["Risks"]
        sheet["C2"].number_format = "0.0%"
        sheet["B2"] = CellRichText("Up to ", TextBlock(InlineFont(strike=True), "500"), "50 euros")
        sheet["A3"].font = sheet["B3"].font = Font(strike=True)
        sheet.row_dimensions[4].hidden = sheet.column_dimensions["D"].hidden = True

    rows = [
        ["Title", "Limit", "Share", "Salary"],
        ["Gifts", "", 0.35, 9],
        ["Old rule", "x"],
        ["Odd"],
    ]
    path = write_workbook(tmp_path / "risks.xlsx", {"Risks": rows}, adjust)
    [path] = [path] if kind == "xlsx" else convert([path], kind, tmp_path)

    assert [each.text for each in memories_in(path)] == [
        "Gifts\nLimit: Up to 50 euros.\nShare: 35.0%."
    ]
    assert [where.rpartition(", ")[2] for where in skipped_in(path)] == [
        "row 3",
        "row 4",
        "column 4",
    ]


def test_rows_that_a_filter_hides_are_still_records(tmp_path):
    def adjust(workbook):
        workbook["Risks"].auto_filter.ref = "A1:E3"
        workbook["Risks"].auto_filter.add_filter_column(0, ["Power cut"])
        workbook["Risks"].row_dimensions[3].hidden = True

    path = write_workbook(tmp_path / "risks.xlsx", {"Risks": [HEADER, *RISKS]}, adjust)

    assert titles_in(path) == ["Power cut", "Supplier fails"]


def test_a_cell_merged_across_stands_under_each_header(tmp_path):
    rows = [["Title", "Staff", "Contractors"], ["USB drives", "Forbidden"]]
    path = write_workbook(
        tmp_path / "a.xlsx", {"A": rows}, lambda book: book["A"].merge_cells("B2:C2")
    )

    assert memories_in(path)[0].text == "USB drives\nContractors: Forbidden.\nStaff: Forbidden."


def test_a_formula_with_no_saved_result_is_noted(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", {"A": [HEADER, ["Flood", 2, 3, "=B2*C2", "Move"]]})

    assert "Formulas with no saved result, which are read as empty: 1" in mapping_of(path).notes[0]


@pytest.mark.parametrize(
    "header",
    [
        [["ID", "Title", "Inherent", "", "Residual", ""], ["", "", *["Impact", "Risk level"] * 2]],
        [["", "", "Inherent", "", "Residual", ""], ["ID", "Title", *["Impact", "Risk level"] * 2]],
    ],
)
def test_a_header_of_two_rows_names_its_groups_apart(sheet, header):
    path = sheet([["Register"], *header, ["R1", "Flood", 5, "Critical", 2, "Low"]])

    [risk] = memories_in(path)

    assert {"Inherent Risk level: Critical.", "Residual Risk level: Low."} < {
        *risk.text.split("\n")
    }
    assert risk.risk_level == "CRITICAL"


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        (["Impact", "Initial Risk"], ["H", "L"]),
        (["Severity", "Pre-mitigation rating"], ["High", "Low"]),
        (["Impact rating", "Target risk", "Risk rating (L x I)"], ["High", "Medium", "Low"]),
    ],
)
def test_a_registers_own_rating_comes_before_its_impact(sheet, columns, values):
    path = sheet([["Title", "Likelihood", *columns], ["Meteor", "L", *values]])

    assert memories_in(path)[0].risk_level == "LOW"


@pytest.mark.parametrize(
    "below",
    [
        [[], ["Band A", "15 to 25"], ["Band B", "1 to 14"]],
        [["Band A", "15 to 25"]],
        [[], ["Legend"], ["Rare", 1, "Once in ten years"]],
        [["* Scores are reviewed each quarter"]],
        [[], ["Prepared by the risk team"]],
    ],
)
def test_a_legend_or_footnote_is_listed_and_is_no_record(sheet, below):
    path = sheet([HEADER, *RISKS, *below])

    assert titles_in(path) == ["Power cut", "Supplier fails"]
    assert len(skipped_in(path)) == sum(map(bool, below))


def test_a_legend_beside_the_table_is_no_part_of_its_rows(sheet):
    path = sheet([[*HEADER, "", "Key"], [*RISKS[0], "", "1 = rare"], RISKS[1]])

    assert "rare" not in memories_in(path)[0].text
    assert list(skipped_in(path).values()) == ["A legend beside the table"]


def test_a_short_record_or_one_after_a_gap_is_still_a_record(sheet):
    path = sheet([HEADER, RISKS[0], [], ["Flood"], [], RISKS[1], ["Fire"]])

    assert titles_in(path) == ["Power cut", "Flood", "Supplier fails", "Fire"]


def test_columns_that_are_not_understood_are_reported_with_the_option(sheet):
    path = sheet([["Riski", "Vaikutus", "Taso"], ["Tulva kellarissa", "High", "Low"]])

    assert ["--column" in note for note in mapping_of(path).notes] == [True, True]
    assert memories_in(path, columns={"severity": "Taso"})[0].risk_level == "LOW"


def test_a_category_column_gives_each_row_its_category(sheet):
    path = sheet(
        [["Title", "Category"], ["Lock it", "Policy"], ["It broke", "incidents"], ["Hi", ""]]
    )

    assert [each.category for each in memories_in(path)][:2] == ["policy", "incident"]
    assert {each.category for each in memories_in(path, category="note")} == {"note"}


@pytest.mark.parametrize(("encoding", "named"), [("utf-8-sig", None), ("cp1251", "cp1251")])
def test_an_encoding_other_than_utf_8_is_named(tmp_path, encoding, named):
    title = "Сбой базы данных после обновления"
    path = write(tmp_path / "log.csv", f"id,title\n1,{title}\n".encode(encoding))

    assert (titles_in(path), mapping_of(path).encoding) == ([title], named)
