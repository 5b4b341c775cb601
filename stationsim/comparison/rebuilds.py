"""The usual kinds of experiment, rebuilt from their dimensions as plain floors and walls.

Each has a count line named "line" and a zone named "area", where it is measured. No opening in them has a meter.
"""

import math
from typing import Annotated, Any, ClassVar, Literal

import shapely
from pydantic import Field, PlainValidator
from scipy.optimize import brentq

from stationsim.comparison.scenes import Drawn, Point, Scene, box, line, moved, open_end, shape
from stationsim.inputs.errors import did_you_mean
from stationsim.inputs.records import Record

Width = Annotated[float, Field(ge=0.5, le=50)]
Length = Annotated[float, Field(ge=0.05, le=2000)]
Count = Annotated[int, Field(ge=10, le=20_000)]
CountOrNone = Annotated[int, Field(ge=0, le=20_000)]
Crowding = Annotated[float, Field(ge=0.01, le=6)]

_WALL_M = 0.1
_FORECOURT_M = 4.0  # from a waiting room's opening to the corridor
_HALF_CORRIDOR_M = 4.0
_ARM_M = 4.5  # of a corner or a merge
_RUN_OUT_M = 3.0
_CLEAR_M = 0.3  # people wait this far from the opening, at least


class Rebuild(Record):
    window: ClassVar[tuple[float, float]] = (0.3, 0.8)  # the shares of the crossings between which it is steady
    imposed: ClassVar[str | None] = None  # a figure that the set-up fixes, so that matching it proves nothing

    kind: str
    width_m: Width
    waiting_density: float = Field(default=3.0, ge=0.1, le=4.5)
    setback_m: float = Field(default=_CLEAR_M, ge=_CLEAR_M, le=20)

    def scene(self) -> Scene:
        raise NotImplementedError

    def _waiting_room(self, name: str, people: int, width_m: float) -> list[Drawn]:
        """A room below y = 0, whose crowd stands in a half circle round the origin."""
        standing_m2 = people / self.waiting_density

        def standing(radius_m: float) -> shapely.Polygon:
            room = shapely.box(-width_m / 2, -radius_m, width_m / 2, -self.setback_m)
            return shapely.Point(0, 0).buffer(radius_m, quad_segs=6).intersection(room)

        most_m = 2 * (standing_m2 / width_m + width_m + self.setback_m)
        radius_m = brentq(lambda radius_m: standing(radius_m).area - standing_m2, self.setback_m, most_m, xtol=0.01)
        depth_m = math.ceil(radius_m + 0.5)
        return [box("floor", -width_m / 2, -depth_m, width_m / 2, 0), shape("zone", standing(radius_m), name=name)]

    def _feeder(self, name: str, people: int, opening_m: float, degrees: float, at: Point) -> list[Drawn]:
        """A waiting room, its opening, and a forecourt that ends `at` a corridor. Unturned, people walk up y."""
        half_m = max(self.width_m, opening_m) / 2 + 1
        features = [
            *moved(self._waiting_room(name, people, 2 * half_m + 3), shift=(0, -_FORECOURT_M - _WALL_M)),
            box("floor", -opening_m / 2, -_FORECOURT_M - 1, opening_m / 2, 1 - _FORECOURT_M),
            box("floor", -half_m, -_FORECOURT_M, half_m, 0),
            box("floor", -self.width_m / 2, -1, self.width_m / 2, 1),
        ]
        return moved(features, degrees, at)


def _measured(start: Point, end: Point, *area: float, **properties: Any) -> list[Drawn]:
    """People cross the line towards its left."""
    return [line("count_line", start, end, name="line", **properties), box("zone", *area, name="area", **properties)]


def _crowds(**crowds: tuple[int, Any]) -> dict[str, Any]:
    return {"crowd": [{"zone": zone, "count": count, "to": to} for zone, (count, to) in crowds.items() if count]}


class Bottleneck(Rebuild):
    """People walk up y through an opening whose mouth is centred on the origin."""

    window = (0.1, 0.9)

    length_m: Length
    people: Count
    room_width_m: float = Field(default=7.0, ge=2, le=100)

    def scene(self) -> Scene:
        half_m, end_m = self.width_m / 2, self.length_m + _RUN_OUT_M
        features = [
            *self._waiting_room("room", self.people, max(self.room_width_m, self.width_m)),
            box("floor", -half_m, -1, half_m, end_m),
            box("floor", -half_m - 2, self.length_m, half_m + 2, end_m),
            open_end((-half_m - 2, end_m), (half_m + 2, end_m), "out"),
            # Longer than the opening is wide, since recorded heads lean over its sides.
            *_measured((-half_m - 0.4, 0.03), (half_m + 0.4, 0.03), -1, -1.5, 1, -0.5),
        ]
        return Scene(features, _crowds(room=(self.people, "out")))


class Corridor(Rebuild):
    """People walk down y through a corridor from y = 4 to -4, whose west wall is at x = 0."""

    entrance_m: Width
    exit_m: Width
    people: Count

    def scene(self) -> Scene:
        width_m, end_m = self.width_m, -_HALF_CORRIDOR_M - _RUN_OUT_M
        features = [
            *self._feeder("room", self.people, self.entrance_m, 180, (width_m / 2, _HALF_CORRIDOR_M)),
            box("floor", 0, -_HALF_CORRIDOR_M, width_m, _HALF_CORRIDOR_M),
            box("floor", (width_m - self.exit_m) / 2, end_m, (width_m + self.exit_m) / 2, 1 - _HALF_CORRIDOR_M),
            box("floor", -1.5, end_m, width_m + 1.5, -_HALF_CORRIDOR_M - _WALL_M),
            open_end((-1.5, end_m), (width_m + 1.5, end_m), "out"),
            *_measured((width_m, 0), (0, 0), 0, -2, width_m, 0),
        ]
        return Scene(features, _crowds(room=(self.people, "out")))


class Counterflow(Rebuild):
    """The same corridor fed from both ends. People leave sideways from the far forecourt. Pairs are north, south."""

    entrances_m: tuple[Width, Width]
    people: tuple[Count, Count]
    sides: Literal["chosen", "assigned", "right"] = "chosen"

    def scene(self) -> Scene:
        width_m, near_m, far_m = self.width_m, _HALF_CORRIDOR_M, _HALF_CORRIDOR_M + _FORECOURT_M
        aside_m = max(2, (max(self.entrances_m) - width_m) / 2 + 1)  # the feeders' forecourts must fit
        west_m, east_m = -aside_m, width_m + aside_m
        features = [box("floor", 0, -near_m, width_m, near_m), *_measured((0, 0), (width_m, 0), 0, -1, width_m, 1)]
        crowds = {}
        for end, other, sign, opening_m, people in zip(
            ("north", "south"), ("south", "north"), (1, -1), self.entrances_m, self.people, strict=True
        ):
            features += self._feeder(end, people, opening_m, 90 + 90 * sign, (width_m / 2, sign * near_m))
            features.append(box("floor", west_m, sign * near_m, east_m, sign * far_m))
            features += [
                open_end((x, sign * near_m), (x, sign * far_m), f"{end} {side}")
                for side, x in (("west", west_m), ("east", east_m))
            ]
            ways_out = [f"{other} west", f"{other} east"]
            crowds[end] = (
                people,
                {"chosen": ways_out, "assigned": dict.fromkeys(ways_out, 1), "right": ways_out[sign < 0]}[self.sides],
            )
        return Scene(features, _crowds(**crowds))


class Corner(Rebuild):
    """People walk down x and turn right, round the origin."""

    entrance_m: Width
    people: Count

    def scene(self) -> Scene:
        width_m, end_m = self.width_m, _ARM_M + _RUN_OUT_M
        features = [
            *self._feeder("room", self.people, self.entrance_m, 90, (_ARM_M, -width_m / 2)),
            box("floor", -width_m, -width_m, _ARM_M, 0),
            box("floor", -width_m, -width_m, 0, end_m),
            open_end((-width_m, end_m), (0, end_m), "out"),
            *_measured((1, -width_m), (1, 0), 0, -width_m, 2, 0),
        ]
        return Scene(features, _crowds(room=(self.people, "out")))


class Merge(Rebuild):
    """Two streams meet head on below y = 0, and go on up y with the origin at their right."""

    entrance_m: Width
    people: Count

    def scene(self) -> Scene:
        width_m, end_m, half = self.width_m, _ARM_M + _RUN_OUT_M, self.people // 2
        features = [
            *self._feeder("east", half, self.entrance_m, 90, (_ARM_M, -width_m / 2)),
            *self._feeder("west", self.people - half, self.entrance_m, -90, (-width_m - _ARM_M, -width_m / 2)),
            box("floor", -width_m - _ARM_M, -width_m, _ARM_M, 0),
            box("floor", -width_m, -width_m, 0, end_m),
            open_end((-width_m, end_m), (0, end_m), "out"),
            *_measured((-width_m, 2), (0, 2), -width_m, 1, 0, 3),
        ]
        return Scene(features, _crowds(east=(half, "out"), west=(self.people - half, "out")))


class Stream(Rebuild):
    """A corridor along x, with its south wall at y = 0, that people enter at a given rate. Pairs are west, east."""

    imposed = "flow_per_s"

    people: tuple[CountOrNone, CountOrNone]
    duration_s: float = Field(ge=10, le=86_400)

    def scene(self) -> Scene:
        width_m, end_m = self.width_m, _HALF_CORRIDOR_M + _FORECOURT_M
        features = [
            box("floor", -end_m, 0, end_m, width_m),
            open_end((-end_m, 0), (-end_m, width_m), "west"),
            open_end((end_m, 0), (end_m, width_m), "east"),
            *_measured((0, 0), (0, width_m), -1, 0, 1, width_m),
        ]
        flows = [
            {"from": origin, "to": to, "per_minute": 60 * people / self.duration_s, "end": self.duration_s}
            for origin, to, people in zip(("west", "east"), ("east", "west"), self.people, strict=True)
        ]
        return Scene(features, {"flow": flows})


class Filled(Rebuild):
    """An evenly filled corridor along x. It must be measured before news of its ends reaches the area."""

    imposed = "density_per_m2"

    density: Crowding
    behind_m: Length
    ahead_m: Length

    def scene(self) -> Scene:
        width_m, start_m, end_m = self.width_m, -6 - self.behind_m, 6 + self.ahead_m
        features = [
            box("floor", start_m, 0, end_m, width_m),
            box("zone", start_m, 0, end_m, width_m, name="all"),
            open_end((end_m, 0), (end_m, width_m), "out"),
            *_measured((0, width_m), (0, 0), -6, 0, 6, width_m),
        ]
        return Scene(features, _crowds(all=(round(self.density * width_m * (end_m - start_m)), "out")))


class Link(Rebuild):
    """Two rooms joined along y by a stair, or by a passage if there is no rise. Pairs are from below, from above."""

    window = (0.1, 0.9)

    length_m: float = Field(ge=2, le=200)
    rise_m: float = Field(default=0, ge=0, le=30)
    people: tuple[CountOrNone, CountOrNone]

    def scene(self) -> Scene:
        half_m, features = self.width_m / 2, []
        for name, people, degrees, y in (
            ("below", self.people[0], 0, 0),
            ("above", self.people[1], 180, self.length_m),
        ):
            floor, zone = self._waiting_room(name, max(people, 10), self.width_m + 6)
            back_m = min(y for _, y in floor["geometry"]["coordinates"][0])
            room = [floor, zone, open_end((-half_m - 3, back_m), (half_m + 3, back_m), f"{name} out")]
            level = int(self.rise_m > 0 and name == "above")
            features += [
                each | {"properties": each["properties"] | {"level": level}} for each in moved(room, degrees, (0, y))
            ]
        if self.rise_m:
            steps = {"from_level": 0, "to_level": 1, "width": self.width_m, "rise": self.rise_m}
            features.append(line("stair", (0, 0), (0, self.length_m), **steps))
        else:
            features.append(box("floor", -half_m, -1, half_m, self.length_m + 1))
        middle_m = self.length_m / 2
        features += _measured((-half_m, middle_m), (half_m, middle_m), -half_m, middle_m - 1, half_m, middle_m + 1)
        return Scene(features, _crowds(below=(self.people[0], "above out"), above=(self.people[1], "below out")))


KINDS = {kind.__name__.casefold(): kind for kind in Rebuild.__subclasses__()}


def _of_its_kind(keys: Any) -> Rebuild:
    kind = str(keys.get("kind", "")).casefold() if isinstance(keys, dict) else ""
    if kind not in KINDS:
        raise ValueError(f'needs a known "kind".{did_you_mean(kind, KINDS)}')
    return KINDS[kind].model_validate(keys | {"kind": kind})


AnyRebuild = Annotated[Rebuild, PlainValidator(_of_its_kind)]
