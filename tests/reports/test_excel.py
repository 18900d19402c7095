from datetime import UTC, datetime
from io import BytesIO

import openpyxl
import pandas as pd
import pytest

from silcorr.reports.document import (
    Bullets,
    Cell,
    Document,
    Figures,
    Heading,
    Link,
    Paragraph,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.excel import render_excel
from silcorr.reports.formatting import moment, number, out_of, percent, quantity, whole
from silcorr.reports.shortening import first_rows


def opened(*blocks, title="Title"):
    return openpyxl.load_workbook(BytesIO(render_excel(Document(title, blocks))))


def filled(book):
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "+1", "@SUM(A1)", "1.10", "mailto:a", "<r>a&b</r>", "'[a]/b:*?'"])
def test_text_is_never_a_formula_a_number_or_a_link(text):
    blocks = Heading(text), Verdict(text), Paragraph(text), Bullets([text]), Table([text], [[Cell(text)]], title=text)
    cells = filled(opened(*blocks, Heading(text), Figures([(text, text)]), Heading(text), title=text))
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(text, "s", None)] * 12


@pytest.mark.parametrize(
    ("cell", "value", "number_format"),
    [
        (percent(-24.0912, signed=True), -24.0912, r"+#,##0.00\%;-#,##0.00\%;#,##0.00\%"),
        (whole(2000), 2000, "#,##0"),
        (quantity(4.6e-6, "s"), 4.6e-6, r"0.000E+00\ \s"),
        (number(0.81234567), 0.81234567, "0.0###"),
        (Link(whole(7), "pairs"), 7, "#,##0"),
        (out_of(3, 9), 3, r"#,##0\ \o\f\ \9"),
        (moment(datetime(2030, 6, 1, 12, tzinfo=UTC)), datetime(2030, 6, 1, 12), "yyyy-mm-dd hh:mm"),
        (percent(None), "n/a", "General"),
        (percent(float("inf")), "inf%", "General"),
    ],
)
def test_a_number_keeps_its_whole_value_and_shows_its_unit(cell, value, number_format):
    stored = filled(opened(Table(["a"], [[cell]])))[-1]
    assert (stored.value, stored.number_format) == (value, number_format)


def test_a_figure_of_two_numbers_takes_two_cells():
    book = opened(Figures([("Pairs / excluded", Sentence(whole(7), " / ", whole(2)))]))
    assert [cell.value for cell in filled(book)] == ["Title", "Pairs / excluded", 7, 2]


def test_a_table_that_a_page_unfolds_is_whole_and_repeats_its_heading():
    sheet = opened(*first_rows(Table(["n"], [[whole(n)] for n in range(60)]), 5), Paragraph("After"))["Summary"]
    assert [cell.value for cell in filled([sheet])] == ["Title", "n", *range(60), "After"]
    assert (sheet.print_title_rows, sheet.auto_filter.ref) == ("$2:$2", "A2:A62")


def test_a_report_holds_its_figures_and_every_pair(cli, workspace):
    frame = pd.DataFrame({"kernel": ["=cmd|a", "b", "c"], "time_us": [1.0, 2.0, 4.0]})
    workspace.ingest(frame, run="rtl", source="rtl")
    workspace.ingest(frame.assign(time_us=[1.5, 2.0, 3.0]), run="model", source="model")
    cli("report model rtl --output r.xlsx")
    pairs = pd.read_excel("r.xlsx", sheet_name="Pairs of time", engine="openpyxl")
    assert pairs["Workload"].tolist() == ["=cmd|a", "b", "c"]
    assert pairs["Measured"].tolist() == pytest.approx([1e-6, 2e-6, 4e-6])
    assert pairs["Error"].tolist() == pytest.approx([50, 0, -25])
    summary = {row[0]: row[1] for row in openpyxl.load_workbook("r.xlsx")["Summary"].values}
    assert summary["MAPE"] == pytest.approx(25)


def test_a_word_among_figures_stands_under_its_own_heading():
    cells = filled(opened(Table(("Error", "Change", "Owner"), [(percent(1), percent(None), "ann")], "rrl")))
    placed = [(cell.alignment.horizontal, cell.alignment.indent) for cell in cells[1:]]
    assert placed == [("right", 0), ("right", 0), ("left", 1)] * 2
