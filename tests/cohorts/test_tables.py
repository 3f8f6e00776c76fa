import csv
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictal import IctalError
from ictal.cohorts import cells
from ictal.cohorts.grids import read_text
from ictal.cohorts.tables import read_numbered, read_table, write_table

CLEAN = "patient,note,age,dose\n007,perché sì,31,0.5\n012,no,,1250.25\n"
EXPECTED = {"patient": ["007", "012"], "note": ["perché sì", "no"], "age": [31, None], "dose": [0.5, 1250.25]}
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Our cohort\nExported: 3 May, by the clinic\n\n" + CLEAN,
    "padded title": "Our cohort,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": "," + CLEAN.replace("\n", ",,\n,"),
    "spaces": " " + CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "header again": CLEAN.replace("012", "patient,note,age,dose\n012"),
    "missing spelled out": CLEAN.replace(",,", ",n/a,"),
}


def saved(tmp_path, text, encoding="utf-8", name="t.csv"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def values(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert values(read_table(saved(tmp_path, text, encoding))) == EXPECTED


def test_a_workbook_is_read_from_the_sheet_and_row_where_the_table_is(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Cohort"],
        [],
        [None, "Patient", "Label", "start", "dose"],
        [None, 7, 1.0, datetime(2024, 3, 1), 1.234],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_numbered(tmp_path / "t.xlsx")
    assert values(table) == {"Patient": ["7"], "Label": [1], "start": ["2024-03-01"], "dose": [1.234]}
    assert table.index.tolist() == [4]


def test_a_cell_merged_down_a_column_counts_in_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in (["patient", "text"], ["p1", "stares"], [None, "falls"], ["p2", "jerks"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["patient"].tolist() == ["p1", "p1", "p2"]


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    table = read_numbered(saved(tmp_path, 'patient;text\na;"two\nlines; ""quoted"""\n\nb;x\n'))
    assert table["text"].to_dict() == {2: 'two\nlines; "quoted"', 4: "x"}


def test_a_single_column_may_hold_commas(tmp_path):
    texts = ["stares", "stares, then falls"]
    assert values(read_table(saved(tmp_path, "\n".join(["text", *texts])))) == {"text": texts}


def test_a_number_that_could_be_two_is_not_guessed(tmp_path):
    table = read_numbered(saved(tmp_path, 'path,onset\na,"1,250"\n'))
    with pytest.raises(IctalError, match="row 2: onset is '1,250'"):
        cells.seconds(table["onset"], "t.csv")
    with pytest.raises(IctalError, match=r"in onset, the point of '1\.079'"):
        read_table(saved(tmp_path, "path;onset\na;1.079\nb;850\n"))
    assert read_table(saved(tmp_path, "path;onset;duration\na;1.079;0.5\n"))["onset"].tolist() == [1.079]


@given(st.text("ab 1,àèéµ°“”€", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_any_text_comes_back_as_it_was_saved(tmp_path_factory, text, encoding):
    path = tmp_path_factory.getbasetemp() / "text.txt"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize("encoding", ["cp1250", "shift_jis"])
def test_text_in_another_encoding_is_refused_and_not_guessed(tmp_path, encoding):
    text = {"cp1250": "patient,note\np1,chuť\n", "shift_jis": "patient,note\np1,発作。\n"}[encoding]
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    with pytest.raises(IctalError, match="is not text in UTF-8"):
        read_text(tmp_path / "t.csv")


def test_a_typeset_minus_is_a_minus(tmp_path):
    rows = "".join(f"p{n},well,−{n}.75,lesion\n" for n in range(24))
    assert read_table(saved(tmp_path, "patient,label,power,mri\n" + rows))["power"].tolist() == [
        -n - 0.75 for n in range(24)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("patient,text\na,stares, then falls\nb,c\n", "row 2: there are more cells"),
        ('patient,text\na,b\nc,"open\nd,e\n', "row 3: a quotation mark"),
        ("patient,label,Label\na,b,c\n", "two columns called 'Label'"),
        ("PK\x03\x04\0\0\0\x01\x02", "not text"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(IctalError, match=rf"t\.csv.*{message}"):
        read_table(saved(tmp_path, text))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_its_format_is_refused(tmp_path, name):
    with pytest.raises(IctalError, match=f"{name} cannot be read"):
        read_table(saved(tmp_path, CLEAN, name=name))


def test_the_uci_table_has_the_numbers_that_pandas_reads(data):
    path = data / "uci/seizure_recognition.csv"
    pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path), check_dtype=False)


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-03-01 14:30:00", "2024-03-13T09:05"],
        ["01/03/2024 14:30", "13/03/2024 09:05"],
        ["3/1/24 2:30 PM", "3/13/24 9:05 AM"],
        ["01.03.2024 14.30.00", "13.03.2024 09.05.00"],
        ["1 Mar 2024 14:30", "March 13, 2024 09:05"],
        ["2024-03-01T14:30+01:00", "2024-03-13T10:05+02:00"],
    ],
)
def test_dates_are_read_in_any_usual_spelling(texts):
    assert cells.datetimes(pd.Series(texts), "t").tolist() == [
        datetime(2024, 3, 1, 14, 30),
        datetime(2024, 3, 13, 9, 5),
    ]


@pytest.mark.parametrize(
    "texts", [["01/03/2024"], ["13/03/2024", "03/13/2024"], ["14:30"], ["45352.6"], ["31.02.2024"]]
)
def test_a_doubtful_date_is_not_guessed(texts):
    with pytest.raises(IctalError, match=rf"row {len(texts) - 1}.*{texts[-1]}"):
        cells.datetimes(pd.Series(texts, name="start"), "t")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_what_is_written_in_parts_is_read_back(tmp_path, suffix):
    @given(st.lists(st.text('a=+-@,;\t"\né', min_size=1).map(lambda text: f"{text}z".lstrip()), min_size=2, max_size=5))
    def round_trip(texts):
        table = pd.DataFrame({"patient": "007", "text": texts, "=x": -np.arange(len(texts)) / 3, "gap": np.nan})
        write_table([table[:1], table[1:]], tmp_path / f"t{suffix}")
        assert values(read_table(tmp_path / f"t{suffix}")) == values(table)

    round_trip()


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    write_table(pd.DataFrame({"=a": ["=1+1", "@b", " -c", "-1", None], "n": -2.5}), tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["'=a", "n"], *([text, "-2.5"] for text in ("'=1+1", "'@b", "' -c", "-1", ""))]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def frames():
        yield pd.DataFrame({"a": [1]})
        raise KeyboardInterrupt

    path = saved(tmp_path, CLEAN)
    with pytest.raises(KeyboardInterrupt):
        write_table(frames(), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], CLEAN.encode())
