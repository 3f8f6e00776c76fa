import csv
import subprocess
import sys
from datetime import datetime
from textwrap import dedent
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ictal import IctalError
from ictal.cohorts import cells
from ictal.cohorts.grids import read_text
from ictal.cohorts.tables import read_noted, read_numbered, read_table, write_table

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
    "comments": "# version = 1\n#\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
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


def workbook(path, *sheets, **stray):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet("Mrs Secret")
        for row in rows:
            sheet.append(row)
    for address, value in stray.items():
        book.active[address] = value
    book.save(path)
    return path


def test_a_second_sheet_of_the_same_shape_is_never_passed_over_in_silence(tmp_path):
    rows = [["patient", "label", "x"], ["p1", "a", 1]]
    path = workbook(tmp_path / "t.xlsx", rows, [["Read me"]], [["Title"], *rows])
    same, other = read_noted(path)[1]
    assert (same.serious, other.serious) == (True, False)
    assert same.message.startswith("t.xlsx: sheet 3 has the columns of sheet 1")
    assert other.message == "t.xlsx: read sheet 1, and passed over sheet 2."
    with pytest.raises(IctalError, match="sheet 3 has the columns of sheet 1"):
        read_table(path)
    book = openpyxl.load_workbook(path)
    book.worksheets[2].sheet_state = "hidden"
    book.save(path)
    assert [finding.message for finding in read_noted(path)[1]] == ["t.xlsx: read sheet 1, and passed over sheet 2, 3."]


@pytest.mark.parametrize("address", ["AZ1048576", "XFD1048576", "XFD2"])
def test_a_stray_space_far_away_changes_nothing_in_a_workbook(tmp_path, address):
    rows = [[], [None, "patient", "x"], [None, "p1", 1], [], [None, "p2", 2], [None, None, 3]]
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", rows, **{address: " "}))
    book.active.merge_cells("B5:B6")
    book.save(tmp_path / "t.xlsx")
    table = read_numbered(tmp_path / "t.xlsx")
    assert (values(table), table.index.tolist()) == ({"patient": ["p1", "p2", "p2"], "x": [1, 2, 3]}, [3, 5, 6])


def test_memory_follows_the_filled_cells(tmp_path):
    pytest.importorskip("resource")
    workbook(tmp_path / "stray.xlsx", [["patient", "x"], ["p", 1]], AZ1048576=" ")
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    gap = '<table:table-cell table:number-columns-repeated="51"/>'
    parts = [(1, cell("a") + cell("b")), (1, cell("c") + cell("d")), (10**6, gap), (1, gap + cell(" "))]
    xml = "".join(f'<table:table-row table:number-rows-repeated="{n}">{row}</table:table-row>' for n, row in parts)
    with ZipFile(tmp_path / "stray.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{xml}</table:table>')
    rows = "patient,x\n" + "p,1\n" * 50_000
    texts = {"commas": rows + "," * 16_383, "wide": rows + "x," * 16_383, "empty": "a,b\n1,2" + "\n" * 10**6}
    for name, text in texts.items():
        saved(tmp_path, text, name=f"{name}.csv")
    script = """
        import pathlib, resource, sys, ictal.cohorts.tables as tables
        unit = 2**20 if sys.platform == "darwin" else 2**10
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
        before = peak()
        for path in sorted(pathlib.Path().iterdir()):
            try:
                print(len(tables.read_table(path)))
            except tables.IctalError:
                print("refused")
        print(peak() - before < 200)
    """
    done = subprocess.run([sys.executable, "-c", dedent(script)], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["50000", "1", "1", "1", "refused", "True"], done.stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN + "Total,,31,1250.75\n", ["row 4, of totals"]),
        (CLEAN + ",Mean,31,625\nTOTALE:,,31,1250.75\n", ["row 5, of totals", "row 4, of totals"]),
        (CLEAN.replace("007", ",,years,(mg/kg)\n007"), ["row 2, of units"]),
        (CLEAN.replace("007", ",,-,-\n007"), ["row 2, of units"]),
    ],
)
def test_rows_of_units_and_totals_are_passed_over_and_mentioned(tmp_path, text, said):
    table, findings = read_noted(saved(tmp_path, text))
    assert values(table) == EXPECTED
    assert [finding.message for finding in findings] == [f"t.csv: passed over {part}." for part in said]


@pytest.mark.parametrize(
    "text",
    [
        "label,x\npartial,1\ntotal,2\ntotal,3\n",
        "label,x\npartial,1\npartial,2\ntotal,7\n",
        "patient,x\nS,-\np2,1\np3,2\n",
    ],
)
def test_a_sample_that_looks_like_units_or_totals_is_kept(tmp_path, text):
    assert len(read_table(saved(tmp_path, text))) == 3


CELLS = st.text('ab1 ,;.\t"\n-é', max_size=5)


@settings(max_examples=100)
@given(st.lists(st.tuples(CELLS, st.integers(-99, 99)), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_table_that_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    rows = [(f"p{text}q", number) for text, number in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("patient", "x"), *rows])
    assert list(read_table(path).itertuples(index=False, name=None)) == rows


@settings(max_examples=150)
@given(
    st.sampled_from(["t.csv", "t.xlsx", "t.parquet"]),
    st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=4)), max_size=4),
)
def test_a_damaged_table_is_read_or_refused_by_name(tmp_path_factory, name, damage):
    path, frame = tmp_path_factory.getbasetemp() / name, pd.DataFrame(EXPECTED)
    {"t.csv": frame.to_csv, "t.xlsx": frame.to_excel, "t.parquet": frame.to_parquet}[name](path, index=False)
    content = bytearray(path.read_bytes())
    for share, new in damage:
        content[int(share * len(content)) : int(share * len(content)) + 2] = new
    path.write_bytes(content)
    try:
        assert read_table(path).columns.is_unique
    except IctalError as error:
        assert name in str(error)
