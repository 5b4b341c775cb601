import numpy as np
import pyproj
import pytest

from stationsim.inputs.errors import InputError
from tests.inputs.plans import box, feature, hall, layout_of, line


def crs(name):
    return {"type": "name", "properties": {"name": name}}


def surveyed_floor(longitude, latitude, code):
    """A floor 100 m east by 40 m north on the ellipsoid, in the given coordinate system."""
    walk = pyproj.Geod(ellps="WGS84").fwd
    south_west = longitude, latitude
    south_east = walk(*south_west, 90, 100)[:2]
    corners = [south_west, south_east, walk(*south_east, 0, 40)[:2], walk(*south_west, 0, 40)[:2], south_west]
    convert = pyproj.Transformer.from_crs("OGC:CRS84", code, always_xy=True).transform
    return feature("floor", "Polygon", [[convert(*corner) for corner in corners]])


def side_lengths(layout):
    return np.hypot(*np.diff(layout.floors[0].geometry.exterior.coords, axis=0).T)


def test_survey_coordinates_are_moved_to_the_origin_and_back(tmp_path):
    layout = layout_of(tmp_path, box("floor", 691_226.5, 5_334_563, 691_236.5, 5_334_571))
    assert layout.floors[0].geometry.bounds == (0.5, 0, 10.5, 8)
    assert layout.frame.offset.tolist() == [691_226, 5_334_563]
    assert not layout.frame.geographic


def test_a_small_plan_in_degree_range_is_longitude_and_latitude(tmp_path):
    layout = layout_of(tmp_path, surveyed_floor(24.94, 60.17, "OGC:CRS84"))
    assert side_lengths(layout) == pytest.approx([100, 40, 100, 40], abs=0.002)
    assert layout.floors[0].geometry.bounds == pytest.approx((0, 0, 100, 40), abs=1.1)
    assert layout.frame.geographic
    assert layout.frame.offset.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("name", "longitude", "latitude", "geographic"),
    [
        ("urn:ogc:def:crs:OGC:1.3:CRS84", 139.77, 35.68, True),
        ("urn:ogc:def:crs:EPSG::4326", 24.94, 60.17, True),
        ("urn:ogc:def:crs:EPSG::3857", 24.94, 60.17, True),
        ("EPSG:25832", 8.68, 50.11, False),
        ("EPSG:2263", -73.98, 40.75, False),
    ],
    ids=["CRS84", "latitude first", "Web Mercator", "UTM", "US feet"],
)
def test_a_crs_member_gives_true_metres(tmp_path, name, longitude, latitude, geographic):
    layout = layout_of(tmp_path, surveyed_floor(longitude, latitude, name), crs=crs(name))
    assert side_lengths(layout) == pytest.approx([100, 40, 100, 40], rel=1e-3)
    assert layout.frame.geographic == geographic


@pytest.mark.parametrize(
    ("floor", "name", "message"),
    [
        (hall(), "EPSG:0", "not a known coordinate system"),
        (hall(), "EPSG:4326", "the limit is 5,000 m"),
        (box("floor", 0, 0, 300, 10), "EPSG:4326", 'remove the "crs" member'),
    ],
)
def test_a_crs_that_does_not_fit_is_refused(tmp_path, floor, name, message):
    with pytest.raises(InputError, match=message):
        layout_of(tmp_path, floor, crs=crs(name))


def test_a_stray_point_cannot_turn_degrees_into_metres_unnoticed(tmp_path):
    with pytest.raises(InputError, match="stray point"):
        layout_of(tmp_path, surveyed_floor(24.94, 60.17, "OGC:CRS84"), line("wall", (0, 0), (24.94, 60.17)))
