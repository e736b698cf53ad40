"""A large file is read by kernels. Python's float, and Arrow on the same file, are the oracles."""

import csv
import io
import random
import re
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clearwood.data.text.cells import Cells
from clearwood.data.text.long_columns import Decimals, Repeats, _read, long_cells
from clearwood.errors import ClearwoodError
from clearwood.io import ReadOptions, delimited, read_file
from clearwood.io.splitting import split
from clearwood.parallel import on_threads

COLUMNS = {
    "counts": lambda rng: str(rng.randrange(-9, 10**5)),
    "points": lambda rng: str(round(rng.gauss(0, 50), 2)),
    "commas": lambda rng: f"{rng.gauss(0, 50):.2f}".replace(".", ","),
    "doubtful": lambda rng: f"{rng.uniform(1, 900):.3f}",
    "marked": lambda rng: rng.choice(["", "NA", "-999", "1.5", "12", "0.25"]),
    "dates": lambda rng: f"2020-01-{rng.randint(10, 28)}",
    "levels": lambda rng: rng.choice(["a b", "c", ""]),
}
LATE_CELLS = ["NA", "007", "-0", "1.", ".5", "1e5", " 5", "ten", "9007199254740993", "1,5", "1.5"]
LATE_CELLS += ["1.234.567", "5%", "5 €", "1:2", "-", "3/4/2024", 'a "b"', "x\ny", "A B"]
LATE_LINES = ["\n", "1\n", ";" * 6 + "\n", ";".join(COLUMNS) + "\n", '"a;' * 6 + "\n"]
LATE_LINES += ['5";' * 6 + "1\n", ' "7";' * 6 + "1\n", '"1"x;' * 6 + "1\n", "Total" + ";9" * 6]


def outcome(path, options):
    try:
        reading = read_file(path, options)
    except ClearwoodError as error:
        return str(error)
    columns = [(name, c.dtype, repr(c.tolist())) for name, c in reading.frame.items()]
    return columns, reading.notes, reading.warnings, reading.conventions


@pytest.mark.usefixtures("short_is_long")
@pytest.mark.parametrize(("seed", "late"), list(enumerate(LATE_CELLS + LATE_LINES)))
@pytest.mark.slow
def test_a_late_surprise_is_read_as_in_a_small_file(write, monkeypatch, seed, late):
    rng, text = random.Random(seed), io.StringIO()
    writer = csv.writer(text, delimiter=";", quoting=seed % 2)
    rows = [[cell(rng) for cell in COLUMNS.values()] for _ in range(300)]
    writer.writerows([COLUMNS, *rows])
    writer.writerow([late] * len(COLUMNS)) if late in LATE_CELLS else text.write(late)
    writer.writerows([] if late.startswith("Total") else rows[:9])
    path, options = write(text.getvalue()), ReadOptions(missing=("-999",) * (seed % 3 == 0))
    expected = outcome(path, options)
    monkeypatch.setattr(delimited, "_LARGE", 0)
    monkeypatch.setattr(delimited, "_CELL_LENGTH", 1)
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 1)
    assert outcome(path, options) == expected
    with on_threads(3):
        assert outcome(path, options) == expected


@pytest.mark.usefixtures("short_is_long")
def test_threads_that_read_ahead_report_the_first_fault(tmp_path, monkeypatch):
    path, row = tmp_path / "faults.csv", b"1234567,1234567\n"
    path.write_bytes(b"a,b\n" + row * 900 + b"1,2,3\n" + row * 3000 + b"\xff,1\n")
    monkeypatch.setattr(delimited, "_LARGE", 0)
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 600)
    with on_threads(2):
        assert outcome(path, ReadOptions(encoding="utf-8")).startswith("Line 902 ")


@pytest.mark.parametrize("large", [0, delimited._LARGE])
@pytest.mark.parametrize("header", ["age,town", '"age","town"'])
def test_files_with_byte_order_marks_can_be_joined(write, monkeypatch, large, header):
    # The third file starts just where a piece does.
    files = [f"\ufeff{header}\n" + "41,Ely\n" * rows for rows in (130, 75, 9)]
    monkeypatch.setattr(delimited, "_LARGE", large)
    monkeypatch.setattr(delimited, "_CELL_LENGTH", 1)
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 1)
    reading = read_file(write("".join(files)))
    assert reading.frame.to_dict("list") == {"age": [41] * 214, "town": ["Ely"] * 214}
    assert not reading.warnings


def test_decimals_are_the_nearest_floats():
    rng = random.Random(0)
    texts = [
        f"{rng.uniform(-1, 1) * 10 ** rng.randrange(10):.{rng.randrange(9)}f}"
        for _ in range(20_000)
    ]
    cells = long_cells(pa.chunked_array([texts[:7], texts[7:]]))
    assert isinstance(cells, Decimals)
    assert 0 < len(cells.unusual) < len(texts) / 10
    assert cells.plain_numbers.tobytes() == np.array(list(map(float, texts))).tobytes()


def test_only_short_decimals_are_read_by_the_kernel():
    texts = ["".join(each) for size in range(1, 6) for each in product("-.,07:\xff", repeat=size)]
    texts += [start + text for start in ("1234", "-1234567890") for text in texts[:2800]]
    expected = [
        float(text.replace(",", "."))
        if re.fullmatch(r"-?(?=.{1,15}$)(0|[1-9]\d*)([.,]\d+)?", text)
        else np.nan
        for text in texts
    ]
    assert _read(pa.chunked_array([texts]))[0].tobytes() == np.array(expected).tobytes()


@pytest.mark.parametrize(("distinct", "kind"), [(3000, Repeats), (90_000, Cells)])
def test_spellings_are_numbered_as_pandas_numbers_them(distinct, kind):
    numbers = np.random.default_rng(0).integers(distinct, size=30_000).tolist()
    texts = [
        f"{'x' * (n % 20)}{n // 40}é" + "\0" * (n % 40 // 20) if n % 7 else None for n in numbers
    ]
    cells = long_cells(pa.chunked_array([texts[:9], texts[9:]], pa.string())[3:])
    codes, spellings = pd.factorize(np.array([repr(text) if text else None for text in texts[3:]]))
    assert type(cells) is kind
    assert list(map(repr, cells.spellings)) == spellings.tolist()
    assert np.array_equal(cells.codes, codes % (len(spellings) + 1))


def test_cells_and_lines_are_those_that_the_csv_module_finds():
    rng, text = random.Random(0), io.StringIO()
    rows = [
        ["".join(rng.choices('ab ,"\né', k=rng.choice([0, 1, 5, 40]))) for _ in range(3)]
        for _ in range(300)
    ]
    starts = []
    for row in rows:
        starts.append(5 + text.getvalue().count("\n"))
        csv.writer(text, lineterminator="\n").writerow(row)
    part, following = split(",", '"', 3, text.getvalue())
    part.table.validate(full=True)
    assert [[cell or "" for cell in row.values()] for row in part.table.to_pylist()] == rows
    assert ((5 + part.lines).tolist(), following) == (starts, text.getvalue().count("\n"))
