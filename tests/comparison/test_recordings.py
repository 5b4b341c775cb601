"""Reading recordings as people save them."""

import gzip
import sqlite3

import numpy as np
import pandas as pd
import pytest

from stationsim import InputError
from stationsim.comparison.experiments import Recording
from stationsim.comparison.recordings import read_recording
from stationsim.comparison.scenes import Scene, box
from stationsim.inputs.layout import read_layout

LAYOUT = read_layout(Scene([box("floor", 0, 0, 10, 10)]).layout)
ROWS = [(person, frame, 0.5 + 0.125 * frame, 1.25 * person) for frame in range(8) for person in (1, 2)]


def text(separator=",", scale=1, head="id,frame,x,y\n", end="\n", decimal=".", form="{}"):
    lines = [[form.format(cell).replace(".", decimal) for cell in (a, b, x * scale, y * scale)] for a, b, x, y in ROWS]
    return head + "".join(separator.join(line) + end for line in lines)


def read(folder, content, name="tracks.csv", **keys):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_recording(Recording(file=name, **keys), folder, LAYOUT)


def assert_is_the_sample(tracks):
    expected = np.array(sorted(ROWS))
    assert tracks.person.tolist() == [0] * 8 + [1] * 8
    assert tracks.t_s == pytest.approx(expected[:, 1] / 10)
    assert tracks.position_m == pytest.approx(expected[:, 2:])
    assert tracks.frame_s == pytest.approx(0.1)


@pytest.mark.parametrize(
    "content",
    [
        text(),
        text(";", head="ID;Frame;X;Y\r\n", end="\r\n", decimal=","),
        text("\t", head="\ufeffPedestrian ID\tFrame\tX (m)\tY (m)\n"),
        text(" ", head="# PeTrack\n# id frame x/m y/m\n", end="  \n\n"),
        text(", ", head="Platform 2, 2026\n\nid, frame, x, y\n") + ",,,\n# the end\n",
        text(head='"id","frame","x","y"\n', form='"{}"'),
        text(";", head='"id";"frame";"x";"y";\n', form='"{}"', decimal=",", end=";\n"),
        text(head="id,frame,x,y,note\n", end=",fine\n"),
        text() + "Total,56,15,30\n",
        text().replace("\n1,", "\nann,").replace("\n2,", "\nbob,"),
    ],
    ids=[
        "plain",
        "semicolons",
        "tabs",
        "spaces",
        "titles",
        "quotes",
        "quoted commas",
        "more columns",
        "totals",
        "names",
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, content):
    assert_is_the_sample(read(tmp_path, content, unit="m", fps=10))


def test_unit_and_frame_rate_come_from_the_titles(tmp_path):
    content = gzip.compress(text(" ", 100, "# framerate: 10 fps\n# id frame x/cm y/cm\n").encode())
    assert_is_the_sample(read(tmp_path, content, "tracks.txt.GZ"))


def test_columns_may_be_given_in_any_order_with_seconds_for_frames(tmp_path):
    content = "".join(f"{y} 1.8 {frame / 10} {x} {person}\n" for person, frame, x, y in ROWS)
    assert_is_the_sample(read(tmp_path, content, columns=("y", "z", "t", "x", "id"), unit="m"))


def test_short_gaps_are_bridged(tmp_path):
    lines = text().splitlines(keepends=True)
    assert_is_the_sample(read(tmp_path, "".join(lines[:5] + lines[9:]), unit="m", fps=10))


def test_frames_count_where_the_time_is_a_clock_and_the_header_outranks_a_title(tmp_path):
    content = text(head="# heights in cm\nid,frame,x/m,y/m,time,a,b,c,d\n", end=",08:00:01,a,b,c,d\n") + "Total,,,\n"
    assert_is_the_sample(read(tmp_path, content, fps=10))


def test_a_runs_trajectories_are_read_level_by_level(tmp_path):
    table = pd.DataFrame(ROWS, columns=["id", "t", "x", "y"]).assign(level=0.0, t=lambda rows: rows["t"] / 10)
    pd.concat([table, table.assign(level=1.0, id=table["id"] + 2)]).to_parquet(tmp_path / "run.parquet", index=False)
    assert_is_the_sample(read_recording(Recording(file="run.parquet"), tmp_path, LAYOUT, level=1))


def test_a_recording_is_turned_and_then_shifted(tmp_path):
    tracks = read(tmp_path, text(), unit="m", fps=10, turn_degrees=90, shift_m=(5, 1))
    assert tracks.position_m[0] == pytest.approx([5 - 1.25, 1.5])


def test_pedpy_reads_the_files_of_other_tools(tmp_path):
    with sqlite3.connect(tmp_path / "run.sqlite") as database:
        database.execute("create table trajectory_data (id, frame, pos_x, pos_y)")
        database.executemany("insert into trajectory_data values (?, ?, ?, ?)", ROWS)
        database.execute("create table metadata as select 'fps' as key, '10' as value")
    database.close()
    assert_is_the_sample(read_recording(Recording(file="run.sqlite", format="jupedsim_sqlite"), tmp_path, LAYOUT))
    with pytest.raises(InputError, match="PedPy cannot read it as viswalk"):
        read(tmp_path, text(), format="viswalk")


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (text(), {"fps": 10}, "does not say whether it is in metres"),
        (text(), {"unit": "m"}, "does not say how many make a second"),
        (text(head=""), {"unit": "m", "fps": 10}, "has no header that names"),
        (text(), {"unit": "m", "fps": 10, "columns": ("id", "frame", "z", "x", "y")}, "has 4 columns"),
        (text(scale=100), {"unit": "m", "fps": 10}, "move at 125 m/s"),
        (text().replace("0.75", "n/a", 1), {"unit": "m", "fps": 10}, "line 6: x is"),
        (text().replace("0.75", "far", 1), {"unit": "m", "fps": 10}, 'line 6: x is "far"'),
        (text().replace("0.75", "inf", 1), {"unit": "m", "fps": 10}, 'line 6: x is "inf"'),
        (text() + "1,3,2,2\n", {"unit": "m", "fps": 10}, "line 18: person 1 is at frame 3 twice"),
        ("id,frame,x,y\n1,1,1,1\n2,1,2,2\n", {"unit": "m", "fps": 10}, "more than one frame"),
        (text() + '1,"1,001",2,2\n', {"unit": "m", "fps": 10}, "line 18: frame 1.001 is not whole"),
        ("", {}, "none of its first 200 lines"),
        (bytes(range(256)), {}, "none of its first 200 lines"),
    ],
)
def test_what_is_unclear_or_wrong_is_refused_with_its_cause(tmp_path, content, keys, message):
    with pytest.raises(InputError, match=f"tracks.csv: .*{message}"):
        read(tmp_path, content, **keys)


def test_a_missing_or_cut_off_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: cannot be read"):
        read_recording(Recording(file="none.csv"), tmp_path, LAYOUT)
    with pytest.raises(InputError, match=r"tracks\.gz: cannot be read"):
        read(tmp_path, gzip.compress(text().encode())[:-12], "tracks.gz")
