import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.io import delimited as tables
from gazeforage.io.coco import coco_records, write_coco
from gazeforage.io.csv_writer import csv_bytes, write_csv
from gazeforage.io.delimited import read_table

COLUMNS = ["image", "width", "scale"]
CLEAN = "image,width,scale\na.jpg,1280,24.5\nb.jpg,640,0.25\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", " ").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.strip().encode(),
        (CLEAN + "Total,1920,24.75\n").encode(),
        "image;width;scale\na.jpg;1\u00a0280,0;24,5\nb.jpg;640;0,25\n".encode(),
        (CLEAN + CLEAN.splitlines()[0]).encode(),
        b'The "image list, by width\n\n' + CLEAN.replace("\n", "\n\n,,\n").encode(),
        b"sep=;\nIMAGE;Width;Scale\na.jpg;1.280;24,5\nb.jpg;640;0,25\n",
        b'image,width,scale\na.jpg,"1,280",24.5,\nb.jpg,640,.25,\n',
        b'image,note,width,scale\na.jpg,x,1280,"24,5"\nb.jpg,,640,"2,5E-1"\n',
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    table = read_table(tmp_path / "t.csv", COLUMNS)
    assert list(table.text("image")) == ["a.jpg", "b.jpg"]
    assert list(table.numbers("width")) == [1280, 640]
    assert list(table.numbers("scale")) == [24.5, 0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "no header"),
        ("title\n\nimage,width\na,1\nb,wide\n", "line 5: width 'wide' is not a number"),
        ("image,width\na,1e999\n", "line 2: .* not a finite number"),
        ("image,width\na,24,5\n", "line 2 has too many cells"),
        ("image,width\na,1\nb,2,5,6\n", "line 3"),
        ('image,width\n"a,1\n', "quotes"),
        ("image\twidth\na\t1,280\n", "line 2: .* decimal comma or thousands"),
        ("image\twidth\na\t640\nb\t1.280\n", "line 3: .* thousands"),
        ("image,width,Width\na,1,2\n", "two columns"),
        ("image,width\n\0\0", "binary"),
    ],
)
def test_bad_tables_name_the_place(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match=f"t.csv.*{message}"):
        read_table(tmp_path / "t.csv", COLUMNS).numbers("width")


def test_other_encodings_and_huge_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_bytes("image\nrésumé\n".encode("cp1252"))
    with pytest.raises(ValueError, match=r"line 2.*UTF-8"):
        read_table(tmp_path / "t.csv", COLUMNS)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 5)
    with pytest.raises(ValueError, match="split it"):
        read_table(tmp_path / "t.csv", COLUMNS)


@given(
    st.lists(st.text("=+-@'\",;a1é\n ", min_size=1), min_size=1),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, names, number):
    text = csv_bytes(pd.DataFrame({"image": names, "width": number})).decode()
    assert not any(row[0].startswith(tuple("=+-@")) for row in csv.reader(io.StringIO(text)))
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.encode())
    table = read_table(path, COLUMNS, verbatim=["image"])
    assert list(table.text("image")) == names
    assert set(table.numbers("width")) == {number}


def test_missing_values_and_empty_frames_are_written(tmp_path):
    frame = pd.DataFrame({"image": ["a", None], "x": [-1.5, np.nan], "n": [1, 2]})
    write_csv(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "image,x,n\na,-1.5,1\n,,2\n"
    assert csv_bytes(frame[:0]) == b"image,x,n\n"
    assert csv_bytes(frame[:0], header=False) == b""


def test_coco_has_a_record_for_each_scanpath(tmp_path):
    frame = pd.DataFrame(
        {"image": "a", "observer": [1, 1, 2], "x": [1.0, 2, 3], "y": 4.0, "duration_ms": np.nan}
    )
    write_coco(coco_records(frame), tmp_path / "t.json")
    first, second = json.loads((tmp_path / "t.json").read_text())
    assert first == {
        "name": "a",
        "subject": 1,
        "X": [1, 2],
        "Y": [4, 4],
        "T": [None, None],
        "length": 2,
    }
    assert second["X"] == [3]
