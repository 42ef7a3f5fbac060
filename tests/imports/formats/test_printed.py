"""One policy, printed by real programs, must read the same from each of its files."""

import pytest

from sentinel.text.clauses import split_clauses
from tests.support.imports import document_at, write
from tests.support.printing import convert, print_with_chromium, save_as_word

pytestmark = pytest.mark.slow

TABLE = '<table border="1" cellspacing="0" cellpadding="4" width="100%">'
LEAVE = " ".join(f"Workers in group {n} are not entitled to paid study leave." for n in range(90))
PAGE = f"""<!doctype html><meta charset="utf-8"><h1>Data policy</h1>
{TABLE}<tr><td>Version<td>2.1<tr><td>Effective date<td>14 March 2026</table>
<h2>1. Sharing</h2>
<p>Managers may approve gifts of up to <s>500</s> 50 euros. Every subcontractor must sign the
agreement before any work begins, and the <b>signed copy</b> is kept by Legal for six years.
<p>Users must not:<ol><li>share passwords with anyone, including members of the help desk, their
own manager, or any person who claims to be an auditor;<li>forward mail to:
<ol type="a"><li>personal accounts<li>competitors</ol><li>install games.</ol>
<h3>Channels</h3>
{TABLE}<tr><th>Data<th>Allowed<th>Forbidden<tr><td>Press releases<td>Public links<td>
<tr><td rowspan="2">Payroll files<td><td>Public links<tr><td colspan="2">Ask first</table>
<h2>2. Devices</h2>
<div style="columns: 2"><p>Contractors must never export payroll data to any system outside the
company, whatever the purpose of the export may be and whoever has asked for it.
<p>Employees may export payroll data when the finance director has agreed in writing, and must
delete each export within thirty days of making it.</div>
<h2>3. Leave</h2><p>{LEAVE}
{TABLE}<thead><tr><th>Item<th>Limit</thead>
{"".join(f"<tr><td>Item {n}<td>{n} euros" for n in range(45))}</table>"""


def through_word(pages, folder):
    return convert(save_as_word(pages, folder), "pdf", folder)


def clauses_of(document):
    return [(each.heading, each.lead_in, each.text) for each in split_clauses(document.text)]


@pytest.mark.parametrize("save", [print_with_chromium, save_as_word, through_word])
def test_a_printed_policy_has_the_clauses_of_its_page(tmp_path, save):
    page = write(tmp_path / "data.html", PAGE)

    [copy] = map(document_at, save([page], tmp_path))

    assert clauses_of(copy) == clauses_of(document_at(page))
    assert (copy.title, str(copy.effective_at.date()), copy.version) == (
        *("Data policy", "2026-03-14", "2.1"),
    )


@pytest.mark.parametrize("kind", ["checkbox", "radio"])
def test_a_printed_form_shows_which_box_is_ticked(tmp_path, kind):
    boxes = (
        f'<input type="{kind}" name="a"> Approved <input type="{kind}" name="a" checked> Rejected'
    )
    page = write(tmp_path / "form.html", f"<h1>Exception</h1><form><p>Outcome: {boxes}</p></form>")

    [copy] = map(document_at, print_with_chromium([page], tmp_path))

    assert copy.text == "Exception\n\nOutcome: ☐ Approved ☒ Rejected"
