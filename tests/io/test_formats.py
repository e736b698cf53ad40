import json
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from clearwood.data.schema import Column, Kind, Schema
from clearwood.errors import ClearwoodError
from clearwood.io import ReadOptions, read_file


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_workbook_with_notes_a_title_margins_and_a_total(workbook):
    rows = [
        ["code", "day", "rate", "price", "y"],
        ["007", date(2024, 3, 4), 1.234, "2,5", 1],
        ["008", datetime(2024, 3, 5, 6), "n/a", "3,25", 0],
        ["Total", None, 1.234, "5,75"],
    ]
    data = [["Sales"], [], *([None, *row] for row in rows)]
    reading = read_file(workbook(Notes=[["Read me"], ["first"]], Data=data), target="y")
    expected = {
        "code": ["007", "008"],
        "day": pd.to_datetime(["2024-03-04 00:00", "2024-03-05 06:00"]).as_unit("us"),
        "rate": [1.234, None],
        "price": [2.5, 3.25],
        "y": [1, 0],
    }
    assert_frame_equal(reading.frame, pd.DataFrame(expected))
    assert "row 6" in reading.warnings[0]


def test_error_cells_are_missing_values_with_a_warning(workbook):
    rows = [["x", "y"], [1.5, "a"], ["#REF!", "b"], ["#DIV/0!", "b"]]
    reading = read_file(workbook(Notes=[["#N/A"]], Data=rows))
    assert reading.frame["x"].isna().tolist() == [False, True, True]
    assert "2 error cells as missing, starting with #REF! in cell A3" in reading.warnings[0]


def test_choosing_a_sheet(workbook):
    path = workbook(train=[["x", "y"], [1.5, "a"]], test=[["x", "y"], [2.5, "b"]])
    assert "'train' of the workbook, not 'test'" in read_file(path).warnings[0]
    for sheet in ("test", "2", 2):
        assert read_file(path, ReadOptions(sheet=sheet, decimal=",")).frame["x"][0] == 2.5
    with pytest.raises(ClearwoodError, match="Did you mean 'test'"):
        read_file(path, ReadOptions(sheet="tests"))


def test_parquet_keeps_its_types(tmp_path):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    frame = pd.DataFrame(
        {
            "code": ["1", "2", None],
            "price": [Decimal("1.5"), None, Decimal("2.5")],
            "seen": pd.to_datetime(["2024-01-01 02:00+02:00"] * 3),
            "y": [1.0, 0.0, None],
        },
        index=[5, 9, 6],
    )
    path = folder / "it's [a]*.parquet"
    with path.open("wb") as file:
        frame.to_parquet(file)
    frame[:1].to_parquet(folder / "it's a match.parquet")
    read = read_file(path, target="y").frame
    assert read.iloc[0].to_dict() == {
        "code": "1",
        "price": 1.5,
        "seen": datetime(2024, 1, 1),
        "y": 1,
    }
    assert (len(read), read["y"].dtype) == (3, "Int64")
    columns = (Column("code", Kind.NUMERIC), Column("y", Kind.NOMINAL, ("0", "1", "x")))
    read = read_file(path, schema=Schema(columns, ("a", "b"), (0, 1))).frame
    assert (read["code"][1], read["y"][1]) == (2, "0")


def test_parquet_of_many_row_groups_or_no_rows(tmp_path):
    path, frame = tmp_path / "t.parquet", pd.DataFrame({"x": range(9000)})
    frame.to_parquet(path, row_group_size=700)
    assert_frame_equal(read_file(path).frame, frame)
    frame[:0].to_parquet(path)
    with pytest.raises(ClearwoodError, match="no rows"):
        read_file(path)


ARFF = """% a comment
@RELATION\tsome name
@ATTRIBUTE\t'the size'\tINTEGER
@attribute day date "dd/MM/yyyy'T'HH:mm"
@attribute y{b, 'not used', a}
@data
1.5,'04/03/2024T06:30',a
?,?,b
"""


def test_arff(read):
    reading = read(ARFF, "t.arff")
    assert reading.frame.iloc[0].tolist() == [1.5, datetime(2024, 3, 4, 6, 30), "a"]
    assert reading.frame.iloc[1].isna().tolist() == [True, True, False]
    assert list(reading.frame["y"].cat.categories) == ["b", "not used", "a"]
    assert reading.target == "y"


@pytest.mark.parametrize("row", ["2,?,'not used',", "2\t?\t'not used'", "\t2,,?,\t'not used'\t"])
def test_arff_with_stray_commas_or_tabs(read, row):
    assert_frame_equal(read(ARFF + row).frame, read(ARFF + "2,?,'not used'", "t.arff").frame)


def test_sparse_arff_leaves_out_zeros_and_first_levels(read):
    content = "@relation r\n@attribute x real\n@attribute y {b,a}\n@data\n{0 2}\n{1 a}\n"
    assert read(content, "t.arff").frame.to_dict("list") == {"x": [2, 0], "y": ["b", "a"]}


@pytest.mark.parametrize(
    ("row", "words"),
    [("1,?,c", "line 9"), ("1,?", "line 9"), ("5%,?", "line 9"), ("1,soon,a", "'soon' in 'day'")],
)
def test_bad_arff(read, row, words):
    with pytest.raises(ClearwoodError, match=words):
        read(ARFF + row, "t.arff")


NAMES = """Some prose, first.

good, bad,
unused.  | the classes
id: ignore.
age: continuous.
size: small, 1.5\\, or so, large.
town: discrete 20
"""


def test_c45_pair(write):
    names = write(NAMES, "t.names")
    data = write("1,30,1.5\\, or so,Bern,bad.|7\n\n2, ?, small, ?, good\n", "t.data")
    reading = read_file(names)
    assert_frame_equal(reading.frame, read_file(data).frame)
    assert reading.frame.iloc[0].tolist() == [30, "1.5, or so", "Bern", "bad"]
    assert reading.frame.iloc[1].isna().tolist() == [True, False, True, False]
    assert list(reading.frame[reading.target].cat.categories) == ["good", "bad", "unused"]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,2,huge,x,bad", "'huge' in 'size', line 1"),
        ("1,two,small,x,bad", "'two'"),
        ("1,2", "2 f"),
    ],
)
def test_bad_c45(read, write, row, words):
    write(NAMES, "t.names")
    with pytest.raises(ClearwoodError, match=words):
        read(row, "t.data")


def test_a_names_file_of_prose_is_passed_over(read, write):
    write("1. Title: Flowers\n2. Sources:\n (a) Creator: a botanist. Long ago.\n", "t.names")
    assert read("5.1,3.5,a\n4.9,3.0,a\n", "t.data").frame.shape == (2, 3)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("Raisin_Dataset.xlsx", (900, 8)),
        ("Telco-Customer-Churn.csv", (7043, 21)),
        ("airline.arff", (144, 2)),
        ("allhypo.names", (2800, 30)),
        ("bank-additional.csv", (4119, 21)),
        ("credit-g.arff", (1000, 21)),
        ("hypothyroid.arff", (3772, 30)),
        ("soybean.arff", (683, 36)),
        ("sparseDataSet-train.arff", (154, 505)),
        ("titanic.csv", (891, 12)),
    ],
)
def test_files_as_people_download_them(public_data, name, shape):
    reading = read_file(public_data / "raw" / name)
    assert (reading.frame.shape, reading.warnings) == (shape, ())


def test_clean_tables_are_read_as_pandas_reads_them(public_data):
    tables = json.loads((public_data / "suite" / "suite.json").read_text())["tables"]
    assert tables
    for name, table in tables.items():
        path, text = public_data / "suite" / f"{name}.csv", (*table["categorical"], "class")
        peer = pd.read_csv(
            path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=""
        )
        reading = read_file(path, ReadOptions(categorical=text))
        assert_frame_equal(reading.frame.fillna(float("nan")), peer, check_dtype=False)
        assert reading.warnings == ()


def test_an_option_of_another_format_is_pointed_out(read):
    [warning] = read("x,y\n1,a\n2,b\n", sheet="2024").warnings
    assert warning.startswith("--sheet '2024' means nothing")


def test_a_formats_own_class_column_can_be_read_as_labels(write):
    path = write("@relation r\n@attribute x real\n@attribute y real\n@data\n1,0\n2,1\n", "t.arff")
    assert read_file(path).frame["y"].dtype == float
    assert read_file(path, own_target=True).frame["y"].dtype == "int64"


def test_missing_dates_and_times_are_found_in_typed_columns(tmp_path):
    times = pa.array([0, 3_600_000_000_001], pa.time64("ns"))
    table = pa.table({"closed": [date(9999, 12, 31), date(2020, 1, 2)], "called": times})
    pq.write_table(table, path := tmp_path / "t.parquet")
    frame = read_file(path, ReadOptions(missing=("closed=9999-12-31", "0:00"))).frame
    assert frame.iloc[0].isna().all()
    assert frame.iloc[1].tolist() == [datetime(2020, 1, 2), time(1)]


def test_an_open_document_sheet_is_read(tmp_path):
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="string"><text:p>{text}</text:p>'
        "</table:table-cell></table:table-row>"
        for text in ("colour", "red", "blue")
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert read_file(tmp_path / "t.ods").frame["colour"].tolist() == ["red", "blue"]
