import json
import subprocess
import sys

import pytest

from stationsim.inputs import limits
from stationsim.inputs.errors import InputError
from stationsim.inputs.layout import read_layout
from tests.inputs.plans import box, collection, every_kind, feature, hall, layout_of, line, ring, written

DOOR = (0, 2), (0, 6)
BELOW = box("floor", 0, 0, 30, 10, level=-2)


def flight(kind, **properties):
    return line(kind, (5, 5), (15, 5), **{"from_level": 0, "to_level": -2} | properties)


def test_properties_left_out_take_their_documented_defaults(tmp_path):
    layout = layout_of(tmp_path, *every_kind())
    escalator, gates, edge = layout.flights[1], layout.gates[0], layout.platform_edges[1]
    assert (escalator.width, escalator.rise, escalator.per_minute, escalator.speed) == (1.0, 4.5, None, 0.65)
    assert (gates.wide, gates.per_minute, gates.direction) == (1, 25, "both")
    assert (edge.doors, edge.door_width) == (None, 1.4)
    assert (layout.entrances[0].per_minute, layout.entrances[0].level) == (None, 0)
    assert [floor.use for floor in layout.floors] == ["walkway", "platform"]


def test_a_flight_rises_four_and_a_half_metres_a_level_unless_it_says_otherwise(tmp_path):
    layout = layout_of(tmp_path, hall(), BELOW, flight("stair", width=2), flight("ramp", width=2, rise=3))
    assert [each.rise for each in layout.flights] == [9, 3]


def test_generated_names_avoid_given_ones(tmp_path):
    layout = layout_of(tmp_path, hall(), line("entrance", *DOOR), line("entrance", *DOOR, name="entrance 1"))
    assert [entrance.name for entrance in layout.entrances] == ["entrance 2", "entrance 1"]
    assert layout.entrances[1].label == 'entrance "entrance 1" (feature 3)'


def test_floors_and_obstacles_may_repeat_a_name(tmp_path):
    layout = layout_of(tmp_path, hall(), box("obstacle", 1, 1, 2, 2, name="c"), box("obstacle", 3, 1, 4, 2, name="c"))
    assert len(layout.obstacles) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_gis_export_reads_like_a_clean_file(tmp_path, encoding):
    exported = feature("x", "MultiLineString", [[["10", "10", 3], [10, 10, 3], [10, 0]]])
    exported["properties"] = {
        "KIND": "Gates ",
        "Name": 7.0,
        "Count": "4",
        "level": "-0",
        "Direction": "FORWARD",
        "wide": None,
        "per_minute": "",
        "thickness": None,
        "fid": 12,
        "label": "G",
        "county": "Kent",
        "count_2019": 3,
    }
    gates = read_layout(written(tmp_path, collection([hall(), exported]), encoding)).gates
    clean = line("gates", (10, 10), (10, 0), name="7", count=4, direction="forward")
    assert gates == layout_of(tmp_path, hall(), clean).gates


def test_lines_that_join_become_one_and_keep_their_direction(tmp_path):
    pieces = feature("count_line", "MultiLineString", [[[9, 5], [9, 0]], [[9, 10], [9, 5]]])
    (merged,) = layout_of(tmp_path, hall(), pieces).count_lines
    assert list(merged.geometry.coords) == [(9, 10), (9, 5), (9, 0)]


def test_separate_lines_share_their_totals_by_length(tmp_path):
    lines = [[[0, 0], [3, 0]], [[5, 0], [6, 0]]]
    layout = layout_of(
        tmp_path,
        hall(),
        feature("entrance", "MultiLineString", lines, name="doors", per_minute=80),
        feature("gates", "MultiLineString", lines, count=8),
        feature("platform_edge", "MultiLineString", lines, doors=2),
    )
    assert [(each.name, each.per_minute) for each in layout.entrances] == [("doors", 60), ("doors", 20)]
    assert [(each.count, each.wide, each.per_minute) for each in layout.gates] == [(6, 1, 25), (2, 0, 25)]
    assert [each.doors for each in layout.platform_edges] == [1, 1]


@pytest.mark.parametrize(
    ("geometry_type", "coordinates", "area_m2"),
    [
        ("Polygon", [ring(0, 0, 4, 4)[:-1]], 16),
        ("Polygon", [[[0, 0], [4, 0], [9, 0], [4, 0], [4, 4], [0, 4], [0, 0]]], 16),
        ("Polygon", [ring(0, 0, 4, 4), ring(1, 1, 3, 2), ring(2, 1, 3, 3)], 13),
        ("MultiPolygon", [[ring(0, 0, 4, 4)], [ring(2, 0, 6, 4)]], 24),
        ("LineString", ring(0, 0, 4, 4), 16),
    ],
    ids=["unclosed", "spike", "overlapping holes", "overlapping parts", "closed line"],
)
def test_an_outline_whose_meaning_is_plain_is_repaired(tmp_path, geometry_type, coordinates, area_m2):
    (floor,) = layout_of(tmp_path, feature("floor", geometry_type, coordinates)).floors
    assert floor.geometry.is_valid
    assert floor.geometry.area == pytest.approx(area_m2)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (line("entrence", *DOOR), 'feature 3: unknown kind "entrence". Did you mean "entrance"'),
        (line(None, *DOOR, name="a"), r'feature 3 \("a"\): needs one "kind"'),
        (box("lift", 1, 1, 3, 3), "levels: missing"),
        (line("guide", *DOOR), "must be a Point"),
        (feature("zone", "Point", [1, 1]), "must be a Polygon, not a Point"),
        (line("service", *DOOR, per_minute=3, service_time=9), 'Give "service_time"'),
        (flight("escalator", widht=0.6), 'unknown property "widht". Did you mean "width"'),
        (line("entrance", *DOOR, perMinute=20), 'Did you mean "per_minute"'),
        (line("entrance", *DOOR, level=0, LEVEL=-2), '"level" is given twice'),
        (line("entrance", *DOOR, width=1), "as wide as its line, 4 m"),
        (line("wall", *DOOR, width=1), 'Give "thickness"'),
        (flight("stair"), r"stair \(feature 3\): width: missing"),
        (flight("stair", width=2000), "width: should be less than or equal to 100"),
        (flight("stair", width="1,5"), "width: should be a valid number"),
        (flight("stair", width=True), "width: cannot be true"),
        (flight("stair", width=float("nan")), "width: should be a finite number"),
        (flight("stair", width=2, per_minute=40), "only an escalator"),
        (flight("escalator", direction="down"), "runs from its first point"),
        (flight("stair", to_level=0, width=2), "from_level and to_level are the same"),
        (flight("escalator", to_level=0, rise=1), "from_level and to_level are the same"),
        (flight("escalator", to_level=-1), "to_level: there is no floor on level -1"),
        (box("obstacle", 1, 1, 2, 2, level=5), "levels with floors are -2, 0"),
        (line("gates", *DOOR, count=2, wide=3), "wide: 3 is more than the count"),
        (line("gates", *DOOR, count=2.5), "count: should be a valid integer"),
        (feature("gates", "MultiLineString", [DOOR, [[1, 1], [2, 2]]], count=1), "among its 2 separate lines"),
        (line("entrance", (1, 1), (1, 1)), "has no length"),
        (line("entrance", (1, 1), (1, None)), r"found \[1, None\]"),
        (box("entrance", 1, 1, 2, 2), "must be a LineString"),
        (line("zone", *DOOR), "must be a Polygon"),
        (box("zone", 1, 1, 1, 5), "has no area"),
        (feature("zone", "Polygon", [[[0, 0], [4, 4], [4, 0], [0, 4], [0, 0]]]), "crosses itself"),
        (feature("zone", "Polygon", [ring(0, 0, 4, 4), ring(6, 6, 8, 8)]), "hole lies outside"),
        (box("zone", 1, 1, 2, 2) | {"geometry": None}, "has no geometry"),
        (box("floor", 0, 0, 30_000, 10_000), "millimetres"),
        (box("floor", 0, 0, 3_000, 1_000), "the limit is 2,000,000 m2"),
    ],
)
def test_a_bad_feature_is_refused_with_file_place_and_cause(tmp_path, bad, message):
    with pytest.raises(InputError, match=rf"plan\.geojson: .*{message}"):
        layout_of(tmp_path, hall(), BELOW, bad)


def test_a_name_that_scenarios_use_must_be_unique(tmp_path):
    with pytest.raises(InputError, match=r"feature 2\) and zone .*feature 3\) have the same name"):
        layout_of(tmp_path, hall(), line("entrance", *DOOR, name="a"), box("zone", 0, 0, 1, 1, name="a"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{"features": [\n,]}', "line 2"),
        ("[]", "not a GeoJSON FeatureCollection"),
        ('{"features": []}', "nowhere to walk"),
        ('{"format": 2, "features": []}', "format 2 is newer"),
        ("[" * 40 + "]" * 40, "nested deeper"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_is_no_layout_is_refused(tmp_path, text, message):
    (tmp_path / "plan.geojson").write_text(text)
    with pytest.raises(InputError, match=message):
        read_layout(tmp_path / "plan.geojson")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent\.geojson: cannot be read"):
        read_layout(tmp_path / "absent.geojson")


@pytest.mark.parametrize("limit", ["MAX_LAYOUT_BYTES", "MAX_FEATURES", "MAX_VERTICES"])
def test_a_layout_past_a_size_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match="the limit"):
        layout_of(tmp_path, *every_kind())


def test_an_override_changes_the_feature_and_the_document_as_used(tmp_path):
    gates = line("gates", *DOOR, name="St. Anne", COUNT=4)
    layout = layout_of(tmp_path, hall(), gates, overrides={"St. Anne.count": 9})
    assert layout.gates[0].count == 9
    assert read_layout(written(tmp_path, json.loads(json.dumps(layout.document)))).gates == layout.gates


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("gate.count", 3, 'Did you mean "gates"'),
        ("gates.cuont", 3, 'Did you mean "count"'),
        ("gates", 3, "name a feature and one of its properties"),
        ("gates.count", 0, "count: should be greater than or equal to 1"),
    ],
)
def test_a_bad_override_is_refused(tmp_path, key, value, message):
    with pytest.raises(InputError, match=message):
        layout_of(tmp_path, *every_kind(), overrides={key: value})


def test_reading_a_plan_in_metres_imports_neither_taichi_nor_pyproj(tmp_path):
    program = (
        "import sys; from stationsim.inputs.scenario import read_scenario;"
        "from stationsim.inputs.layout import read_layout; read_scenario(None, read_layout(sys.argv[1]));"
        "print(sorted({'taichi', 'pyproj'} & set(sys.modules)))"
    )
    path = written(tmp_path, collection(every_kind()))
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True).strip() == "[]"
