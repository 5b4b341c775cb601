import osmium
import pytest
import shapely
from pytest import approx

from stationsim import InputError
from stationsim.importers.formats.levels import levels_in
from tests.importers.sources import Map, corners, geojson, imported, underground


@pytest.fixture
def read(tmp_path):
    return lambda plan, **options: imported(plan.written(tmp_path / "map.osm"), **options)


def ends(flight):
    return flight.from_level, flight.to_level


def test_a_station_has_its_floors_flights_edge_and_entrance(read):
    station = read(underground())
    assert (station.floor_m2[-2], station.floor_m2[-1]) == approx((240, 240), rel=0.01)
    lower, upper = station.layout.flights
    assert (ends(lower), lower.width) == ((-2, -1), 2.5)
    assert (ends(upper), upper.width, upper.rise) == ((-1, 0), 1.8, 4.25)
    assert [row.get("assumed") for row in station.properties("stair")] == ["rise", "width"]
    assert [entrance.name for entrance in station.layout.entrances] == ["High Street"]
    (edge,) = station.layout.platform_edges
    assert (edge.name, edge.geometry.length) == ("platform 1 south", approx(40, abs=0.1))
    assert "OpenStreetMap" in station.layout.document["attribution"]
    assert len(station.people()) == approx(240, abs=3)


def test_the_rush_hour_in_the_starter_scenario_is_accepted(read, tmp_path):
    station = read(underground())
    example = station.imported.scenario.read_text().partition("made up.")[2].partition("# Platform edges")[0]
    (tmp_path / "rush.toml").write_text("\n".join(line[2:] for line in example.splitlines()))
    assert len(station.people(tmp_path / "rush.toml")) == 12 * 200 + 30 * 55


def test_editors_overpass_and_pbf_files_give_the_same(read, tmp_path):
    clean = read(underground()).floor_m2
    with osmium.SimpleWriter(tmp_path / "map.osm.pbf") as writer:
        for item in osmium.FileProcessor(tmp_path / "map.osm"):
            writer.add(item)
    assert imported(tmp_path / "map.osm.pbf").floor_m2 == clean
    assert imported(underground().written(tmp_path / "overpass.OSM", nodes_last=True)).floor_m2 == clean
    assert read(underground(sign=-1)).floor_m2 == clean


def test_geojson_with_tags_is_read_as_a_map(tmp_path):
    hall = shapely.box(0, 0, 20, 10), {"tags": {"indoor": "area", "level": -1}}
    steps = shapely.LineString([(28, 5), (20, 5)]), {"highway": "steps", "level": "0;-1"}
    station = imported(geojson(tmp_path / "map.geojson", hall, steps, in_degrees=True))
    assert [ends(flight) for flight in station.layout.flights] == [(0, -1)]
    assert len(station.people()) == 100


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("-1; 0", (-1, 0)),
        ("-0.8;-0.6", (-0.8, -0.6)),
        ("-3--1", (-3, -2, -1)),
        ("0,5", (0.5,)),
        ("B2", (-2,)),
        ("EG", None),
    ],
)
def test_levels_are_read_as_mappers_write_them(text, levels):
    assert levels_in(text) == levels


def test_a_multipolygon_keeps_its_hole(read):
    plan = underground()
    ring = corners(50, 10, 70, 30)
    plan.multipolygon(plan.way(*ring[:3]), plan.way(*ring[2:]), plan.area(55, 15, 60, 20), indoor="area", level=-1)
    assert read(plan).floor_m2[-1] == approx(240 + 375, rel=0.01)


def test_escalators_run_as_tagged_and_unknown_ones_oppose_their_neighbour(read):
    plan = underground()
    plan.way((70, 0), (78, 0), highway="steps", level="-1;0", incline="up", conveying="backward")
    plan.way((70, 1.4), (78, 1.4), highway="steps", level="-1;0", incline="up", conveying="yes")
    station = read(plan)
    known, unknown = station.properties("escalator")
    assert (known["from_level"], unknown["from_level"]) == (0, -1)
    assert "direction" in unknown["assumed"] and "direction" not in known["assumed"]
    assert unknown["width"] == approx(0.8, rel=0.03) and "per_minute" not in unknown
    assert len(station.layout.entrances) == 1


def test_steps_split_at_a_landing_are_one_flight(read):
    plan = underground()
    plan.way((60, 10), (60, 14), highway="steps", level="-1;-0.5", step_count=10)
    plan.way((60, 14), (63, 14), highway="footway", level=-0.5)
    plan.way((63, 19), (63, 14), highway="steps", level="-0.5;0", step_count=10)
    flight = read(plan).layout.flights[-1]
    assert (sorted(ends(flight)), flight.rise, flight.geometry.length) == ([-1, 0], 3.4, approx(12, abs=0.1))


def test_three_flights_that_meet_at_a_point_get_a_landing(read):
    plan = Map()
    plan.area(0, 0, 20, 10, indoor="area", level=-1)
    plan.way((10, 10), (10, 16), highway="steps", level="-1;-0.5", incline="up")
    for x in (4, 16):
        plan.way((10, 16), (x, 16), highway="steps", level="-0.5;0", incline="up")
    station = read(plan)
    assert (len(station.layout.flights), len(station.layout.entrances)) == (3, 2)
    assert not station.noted("missing", "")


def test_steps_without_levels_take_them_from_what_they_join_and_street_steps_stay_out(read):
    plan = underground()
    plan.way((60, 10), (60, 30), highway="footway", tunnel="yes", layer=-1)
    plan.way((60, 30), (60, 38), highway="steps")
    plan.way((60, 38), (60, 90), highway="footway")
    plan.way((55, 5), (55, 8), highway="steps")  # in the street above the hall
    station = read(plan)
    assert [ends(flight) for flight in station.layout.flights] == [(-2, -1), (-1, 0), (-1, 0)]
    assert station.floor_m2[-1] == approx(240 + 20 * 2, rel=0.02)


def test_steps_without_levels_that_lead_nowhere_are_no_exit(read):
    plan = underground()
    plan.way((10, 6), (10, 14), highway="steps", incline="up")
    plan.way((20, 6), (20, 8), highway="footway", level="-2;0")
    assert len(read(plan).layout.entrances) == 1


def test_two_footways_side_by_side_are_not_joined(read):
    plan = underground()
    plan.area(50, 40, 70, 50, railway="platform", level=-1)
    plan.way((60, 10), (60, 30), highway="footway", level=-1)
    plan.way((61.5, 20), (61.5, 40), highway="footway", level=-1)
    assert read(plan).noted("missing", "from this floor")


@pytest.mark.parametrize("barrier", [{"indoor": "wall"}, {"barrier": "fence"}])
def test_a_footway_opens_no_wall_but_a_door_does(read, barrier):
    plan = underground()
    plan.area(50, 10, 70, 20, railway="platform", level=-1)
    plan.way((49, 10), (60, 10), (71, 10), level=-1, **barrier)
    plan.way((60, 5), (60, 15), highway="footway", level=-1)
    assert read(plan).noted("missing", "from this floor")
    plan.node((60, 10), door="yes")
    assert not read(plan).noted("missing", "")


def test_a_footway_along_a_gap_does_not_join_the_floor_beyond_it(read):
    plan = underground()
    plan.area(50, 10.4, 70, 20, railway="platform", level=-1)
    plan.way((52, 5), (52, 10), (68, 10), (68, 10.1), highway="footway", level=-1)
    assert read(plan).noted("missing", "from this floor")


def test_a_shop_is_solid_and_its_door_is_no_exit(read):
    plan = Map()
    plan.area(0, 0, 30, 10, indoor="corridor", level=0)
    plan.area(0, 10, 10, 15, indoor="room", shop="bakery", level=0)
    plan.area(20, 4, 24, 6, indoor="room", shop="kiosk", level=0)
    plan.node((5, 10), entrance="yes", level=0)
    plan.node((30, 5), entrance="main", level=0, width=3)
    station = read(plan)
    assert station.floor_m2[0] == approx(292, rel=0.01)
    assert [entrance.geometry.length for entrance in station.layout.entrances] == approx([3], abs=0.02)


def test_a_room_that_ways_pass_through_is_walled_but_for_its_doors(read):
    plan = underground()
    plan.way((50, 10), (60, 10), (70, 10), (70, 14), (60, 14), (50, 14), (50, 10), indoor="room", level=-1)
    plan.area(50, 14, 70, 20, indoor="area", level=-1)
    plan.way((60, 5), (60, 10), (60, 14), (60, 18), highway="footway", level=-1)
    station = read(plan)
    assert not station.noted("missing", "")
    assert shapely.union_all([wall.geometry for wall in station.layout.walls]).length == approx(48 - 2.4, abs=0.3)


def test_turnstiles_become_a_gate_line_from_wall_to_wall(read):
    plan = underground()
    for y in (3, 4, 5):
        plan.node((60, y), barrier="turnstile", level=-1)
    (gates,) = read(plan).layout.gates
    assert (gates.count, gates.geometry.length) == (3, approx(12, abs=0.2))


def test_turnstiles_in_a_fence_fill_the_gap_that_they_open(read):
    plan = underground()
    plan.way((60, -2), (60, 3), (60, 5), (60, 10), barrier="fence", level=-1)
    for y in (3, 5):
        plan.node((60, y), barrier="turnstile")
    station = read(plan)
    assert [(gates.count, gates.geometry.length) for gates in station.layout.gates] == [(2, approx(3, abs=0.2))]
    assert not station.noted("missing", "")


def test_a_turnstile_takes_the_level_of_its_footway(read):
    plan = underground()
    plan.way((60, 10), (60, 20), (60, 30), highway="footway", level=-1)
    plan.node((60, 20), barrier="turnstile")
    assert [(gates.level, gates.count) for gates in read(plan).layout.gates] == [(-1, 1)]


def test_a_lift_reaches_the_street_and_is_no_way_out_for_an_evacuation(read):
    plan = underground()
    plan.node((60, 0), highway="elevator", level="-1;0")
    plan.area(0, 20, 30, 26, railway="platform", level=-1)
    plan.node((10, 23), highway="elevator", level="-1;0")
    station = read(plan)
    assert [lift.levels for lift in station.layout.lifts] == [(-1, 0), (-1, 0)]
    assert len(station.noted("missing", "from this floor")) == 1


def test_a_stair_that_misses_its_floor_is_left_out_and_is_no_exit(read):
    plan = underground()
    plan.area(0, 30, 30, 40, indoor="area", level=0)
    plan.way((20, 6), (20, 28), highway="steps", level="-2;0", incline="up")
    station = read(plan)
    assert station.noted("left out", "ends where no floor is mapped")
    assert len(station.layout.entrances) == 1


def test_a_surface_platform_opens_where_a_footway_leaves_for_the_street(read):
    plan = Map()
    for y in (0, 12):
        plan.area(0, y, 60, y + 4, railway="platform")
    plan.way((58, 2), (58, 14), highway="footway")
    plan.way((10, 2), (10, -40), highway="footway")
    plan.way((30, 60), (30, -60), highway="primary", tunnel="yes", layer=-1)
    station = read(plan)
    assert len(station.layout.entrances) == 1
    assert station.floor_m2[0] == approx(480 + 16, rel=0.01)
    assert not station.noted("missing", "")


def test_one_station_is_picked_from_several(read):
    plan = underground()
    plan.node((3000, 0), railway="station", name="Harbour")
    plan.area(2990, 0, 3020, 10, indoor="area", level=0)
    with pytest.raises(InputError, match=r'2 stations.*"Harbour".*"Market"'):
        read(plan)
    with pytest.raises(InputError, match='Did you mean "Market"'):
        read(plan, station="Markett")
    assert read(plan, station="harbour").floor_m2 == approx({0: 300}, rel=0.01)
    assert -2 in read(plan, station="48.0,11.0").floor_m2


def test_platforms_alone_are_refused_with_what_is_missing(read):
    plan = Map()
    plan.area(0, 0, 60, 4, railway="platform", level=-1)
    plan.ways.append(([1, 999], {"highway": "steps"}))
    with pytest.raises(InputError, match=r"no stairs, escalators, footways.*1 ways or areas lack"):
        read(plan)


def test_the_platforms_of_a_terminus_are_divided_from_its_hall(read):
    plan = Map()
    plan.area(0, 0, 40, 200, indoor="area", level=0)
    plan.node((0, 10), entrance="main")
    for y in (0, 20):
        plan.area(40, y, 240, y + 5, railway="platform", level=0)
    station = read(plan)
    assert [line.direction for line in station.layout.one_ways] == ["both", "both"]
    assert not station.noted("missing", "")


CLOSED = [
    {"disused": "yes"},
    {"abandoned": "yes"},
    {"construction": "yes"},
    {"opening_hours": "closed"},
    {"locked": "yes"},
    {"access": "no"},
]


def exits(station):
    return [entrance.name for entrance in station.layout.entrances]


@pytest.mark.parametrize("tags", [*CLOSED, {"disused:railway": "subway_entrance"}])
def test_a_closed_door_is_no_entrance_even_where_a_footway_leaves_by_it(read, tags):
    plan = Map()
    plan.way((0, 0), (5, 0), (15, 0), (30, 0), (30, 20), (0, 20), (0, 0), indoor="area", level=0)
    plan.node((5, 0), entrance="main", name="open", level=0, opening_hours="05:00-24:00; PH off")
    plan.node((15, 0), entrance="yes", level=0, **tags)
    plan.way((15, 0), (15, -80), highway="footway")
    assert exits(read(plan)) == ["open"]


@pytest.mark.parametrize(
    "tags", [{"railway": "subway_entrance"} | each for each in CLOSED] + [{"disused:railway": "subway_entrance"}]
)
def test_a_stair_to_a_closed_entrance_gets_no_entrance_of_its_own(read, tags):
    plan = underground()
    plan.way((60, 10), (60, 18), highway="steps", level="-1;0", incline="up")
    plan.node((60, 18), **tags)
    assert exits(read(plan)) == ["High Street"]


@pytest.mark.parametrize("tags", [*CLOSED, {}])
def test_closed_stairs_lifts_and_footways_are_left_out(read, tags):
    plan = underground()
    plan.way((60, 10), (60, 18), highway="steps", level="-1;0", incline="up", **tags)
    plan.node((55, 0), highway="elevator", level="-1;0", **tags)
    plan.way((65, -2), (65, -22), highway="footway", level=-1, **tags)
    station = read(plan)
    found = (len(station.layout.flights) > 2, bool(station.layout.lifts), station.floor_m2[-1] > 260)
    assert found == (not tags,) * 3


def test_a_footway_on_a_former_railway_or_road_is_open(read):
    plan = underground()
    former = {"abandoned:railway": "rail", "disused:highway": "steps"}
    plan.way((65, -2), (65, -22), highway="footway", level=-1, **former)
    assert read(plan).floor_m2[-1] == approx(280, rel=0.02)


@pytest.mark.parametrize(("working", "counts"), [(2, [2]), (0, [])])
def test_a_turnstile_that_is_out_of_use_lets_nobody_pass(read, working, counts):
    plan = underground()
    for number in range(3):
        plan.node((60, 3 + number), barrier="turnstile", level=-1, disused="no" if number < working else "yes")
    station = read(plan)
    assert [gates.count for gates in station.layout.gates] == counts
    assert bool(station.layout.walls) == (not working)
