"""What a layout is made of: one record for each kind of feature, with its properties, defaults and ranges."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import shapely
from pydantic import AfterValidator, BeforeValidator, Field, InstanceOf, model_validator
from pydantic.json_schema import SkipJsonSchema

from stationsim.inputs import limits
from stationsim.inputs.records import Level, Name, Names, Record, Share, Speed

RISE_PER_LEVEL_M = 4.5
ESCALATOR_WIDTH_M = 1.0
_ESCALATOR_KEYS = {"per_minute", "speed", "walking_share", "standing_side"}


def keyword(value: Any) -> Any:
    """A key, kind or choice in its one spelling: "Platform Edge" is "platform_edge"."""
    return re.sub(r"[\s-]+", "_", value.strip().casefold()) if isinstance(value, str) else value


ANY_CASE = BeforeValidator(keyword)
Direction = Annotated[Literal["both", "forward", "backward"], ANY_CASE]
Range = Annotated[float, Field(ge=1, le=100)]


class Feature(Record):
    """Anything drawn on the plan. Geometry is two-dimensional, in local metres."""

    name: Name
    label: SkipJsonSchema[str] = Field(default="", exclude=True)  # how messages refer to it
    strays: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)  # other kinds' properties, as given here

    # Other kinds' properties that a user would expect to take effect here, and what to do instead.
    misleading: ClassVar[dict[str, str]] = {}
    # Numbers that a stored layout may hold as columns of its own, with something else in them.
    lenient: ClassVar[tuple[str, ...]] = ()


class PolygonFeature(Feature):
    geometry: SkipJsonSchema[InstanceOf[shapely.Polygon] | InstanceOf[shapely.MultiPolygon]] = Field(
        default_factory=shapely.Polygon, exclude=True
    )

    def over(self, area: shapely.Geometry) -> list[Self]:
        return [self.model_copy(update={"geometry": area})]


class AreaFeature(PolygonFeature):
    level: Level = 0.0


class PointFeature(Feature):
    geometry: SkipJsonSchema[InstanceOf[shapely.Point]] = Field(default_factory=shapely.Point, exclude=True)
    level: Level = 0.0


class LineFeature(Feature):
    geometry: SkipJsonSchema[InstanceOf[shapely.LineString]] = Field(default_factory=shapely.LineString, exclude=True)

    def along(self, lines: Sequence[shapely.LineString]) -> list[Self]:
        """One record for each separate line, with totals shared out by length."""
        lengths = np.array([line.length for line in lines])
        shares = self._shared_out(lengths / lengths.sum())
        return [
            self.model_copy(update={"geometry": line} | {key: values[index] for key, values in shares.items()})
            for index, line in enumerate(lines)
        ]

    def _shared_out(self, fractions: np.ndarray) -> dict[str, list[Any]]:
        return {}


class Floor(AreaFeature):
    """Walkable ground."""

    use: Annotated[Literal["walkway", "platform", "queue"], ANY_CASE] = "walkway"


class Obstacle(AreaFeature):
    """An area cut from the floor."""


class Zone(AreaFeature):
    """A named area to fill or measure."""

    regime: Annotated[Literal["force", "continuum", "cellular"] | None, ANY_CASE] = None
    relaxation_time: float | None = Field(default=None, ge=0.05, le=10)
    speed: Speed | None = None  # the mean free speed
    safe: bool = False

    lenient: ClassVar[tuple[str, ...]] = ("speed",)


class Wall(LineFeature):
    """A barrier along a line."""

    level: Level = 0.0
    thickness: float = Field(default=0.1, ge=0.001, le=10)

    misleading: ClassVar[dict[str, str]] = {"width": 'Give "thickness".'}


class Entrance(LineFeature):
    """A way to the street. Without `per_minute` it passes the model's door rate times its length."""

    level: Level = 0.0
    per_minute: float | None = Field(default=None, ge=0.1, le=100_000)
    direction: Annotated[Literal["both", "in", "out", "emergency"], ANY_CASE] = "both"
    spare_width: float = Field(default=0.0, ge=0)  # the part of its line that is normally kept shut

    def _shared_out(self, fractions: np.ndarray) -> dict[str, list[Any]]:
        totals = {"per_minute": self.per_minute, "spare_width": self.spare_width}
        return {key: (total * fractions).tolist() for key, total in totals.items() if total}


class Flight(LineFeature):
    """A stair, ramp or escalator, by its centre line. "forward" is from its first point to its last.

    An escalator with both ends on one level is a moving walkway. Without `per_minute`, tread and speed give its rate.
    """

    kind: Annotated[Literal["stair", "ramp", "escalator"], ANY_CASE]
    from_level: Level
    to_level: Level
    width: float = Field(ge=0.4, le=100)
    rise: float = Field(default=RISE_PER_LEVEL_M, ge=0, le=200)
    per_minute: float | None = Field(default=None, ge=0.1, le=300)
    speed: float = Field(default=0.65, ge=0.1, le=3)
    walking_share: Share = 0.0
    standing_side: Annotated[Literal["right", "left"], ANY_CASE] = "right"
    direction: Direction = "both"

    @model_validator(mode="before")
    @classmethod
    def _default_escalator_width(cls, data: Any) -> Any:
        is_escalator = isinstance(data, dict) and data.get("kind") == "escalator"
        if is_escalator and data.get("direction"):
            raise ValueError("direction: would have no effect. An escalator runs from its first point to its last.")
        return {"width": ESCALATOR_WIDTH_M} | data if is_escalator else data

    @model_validator(mode="after")
    def _joins_two_levels(self) -> Self:
        if self.is_level and (self.kind != "escalator" or ("rise" in self.model_fields_set and self.rise)):
            raise ValueError("from_level and to_level are the same. A raised floor needs its own level, such as 0.2.")
        if not (self.rise or self.is_level):
            raise ValueError("rise: must be above 0 between two levels.")
        if self.kind != "escalator" and (given := self.model_fields_set & _ESCALATOR_KEYS):
            raise ValueError(f"{min(given)}: only an escalator has one. A {self.kind}'s flow follows from its width.")
        return self

    @property
    def is_level(self) -> bool:
        return self.from_level == self.to_level

    def along(self, lines: Sequence[shapely.LineString]) -> list[Self]:
        """Each separate line is a whole flight. Without a `rise`, it climbs the usual height for each level."""
        usual_m = RISE_PER_LEVEL_M * abs(self.to_level - self.from_level)
        rise_m = self.rise if "rise" in self.model_fields_set else usual_m
        return [self.model_copy(update={"geometry": line, "rise": rise_m}) for line in lines]


class Gates(LineFeature):
    """A line of ticket gates. `per_minute` is for one gate; "forward" is towards the line's left.

    `forward` and `backward` count the gates that pass people that way only. The rest pass both ways.
    """

    level: Level = 0.0
    count: int = Field(ge=1, le=500)
    wide: int = Field(default=1, ge=0)
    per_minute: float = Field(default=25.0, ge=0.1, le=120)
    direction: Direction = "both"
    forward: int = Field(default=0, ge=0)
    backward: int = Field(default=0, ge=0)

    lenient: ClassVar[tuple[str, ...]] = ("forward", "backward")

    @model_validator(mode="after")
    def _special_gates_are_among_the_count(self) -> Self:
        if (one_way := self.forward + self.backward) > self.count:
            raise ValueError(f"forward and backward add up to {one_way}, more than the count of {self.count}.")
        if one_way and self.direction != "both":
            raise ValueError('give either "direction", for all the gates, or "forward" and "backward".')
        if self.wide > self.count:
            raise ValueError(f"wide: {self.wide} is more than the count of {self.count}, which includes them.")
        return self

    def _shared_out(self, fractions: np.ndarray) -> dict[str, list[Any]]:
        counts = _at_least_one_each("count", self.count, fractions)
        return {"count": counts, "wide": apportioned(self.wide, np.array(counts) / self.count, least=0)}


class OneWay(LineFeature):
    """A line across a passage that people pass in one direction only. "forward" is towards its left.

    With "both" it only divides the floor, so that each part keeps ways to its own doors and no others.
    """

    level: Level = 0.0
    direction: Direction = "forward"


def _listed_levels(value: Any) -> Any:
    """A GIS column holds a list as text, such as "0;-1" or "[0, -1]"."""
    return re.split(r"\s*[;,]\s*|\s+", value.strip("[]() ")) if isinstance(value, str) else value


class Lift(PolygonFeature):
    """A lift's car. Without `capacity`, it follows from the area. `rise` is from its lowest level to its highest."""

    levels: Annotated[
        tuple[Level, ...], BeforeValidator(_listed_levels), AfterValidator(lambda levels: tuple(sorted(set(levels))))
    ]
    capacity: int | None = Field(default=None, ge=1, le=200)
    speed: float = Field(default=1.0, ge=0.1, le=10)
    rise: float | None = Field(default=None, gt=0, le=1000)
    stop_time: float = Field(default=10.0, ge=1, le=120)  # for the doors to open and close, and to start and brake
    door: Annotated[Literal["north", "east", "south", "west"] | None, ANY_CASE] = None
    door_width: float = Field(default=1.1, ge=0.6, le=10)

    misleading: ClassVar[dict[str, str]] = {"per_minute": 'Its flow follows from "capacity", "speed" and "stop_time".'}

    @model_validator(mode="after")
    def _joins_levels(self) -> Self:
        if not 2 <= len(self.levels) <= limits.MAX_LIFT_LEVELS:
            raise ValueError(f"levels: needs 2 to {limits.MAX_LIFT_LEVELS} different levels, such as [0, -1].")
        return self

    @property
    def level_s(self) -> float:
        """How long it takes to pass one level."""
        span = self.levels[-1] - self.levels[0]
        return (self.rise / span if self.rise else RISE_PER_LEVEL_M) / self.speed

    def over(self, area: shapely.Geometry) -> list[Self]:
        """Each separate polygon is a whole lift."""
        return [self.model_copy(update={"geometry": car}) for car in shapely.get_parts(area)]


class Service(LineFeature):
    """A row of ticket machines or desks. Each serves one person at a time."""

    level: Level = 0.0
    count: int = Field(default=1, ge=1, le=500)
    service_time: float = Field(ge=2, le=3600)
    service_sd: float | None = Field(default=None, ge=0, le=3600)

    misleading: ClassVar[dict[str, str]] = {"per_minute": 'Give "service_time", in seconds.'}

    def _shared_out(self, fractions: np.ndarray) -> dict[str, list[Any]]:
        return {"count": _at_least_one_each("count", self.count, fractions)}


class Attraction(PointFeature):
    """A shop or sign, which draws a `share` of those who pass within `range` for a mean of `linger` seconds."""

    share: Share = 0.05
    range: Range = 8.0
    linger: float = Field(default=30.0, ge=1, le=3600)


class Guide(PointFeature):
    """A member of staff in an evacuation. Without `to`, they point to the way out that is quickest for each person."""

    to: Names = ()
    range: Range | None = None
    comply: Share | None = None


class PlatformEdge(LineFeature):
    """Where trains stop. Without `doors`, their number follows from the length."""

    level: Level = 0.0
    doors: int | None = Field(default=None, ge=1, le=500)
    door_width: float = Field(default=1.4, ge=0.5, le=10)

    misleading: ClassVar[dict[str, str]] = {"per_minute": 'Its flow follows from "doors" and "door_width".'}

    def _shared_out(self, fractions: np.ndarray) -> dict[str, list[Any]]:
        return {} if self.doors is None else {"doors": _at_least_one_each("doors", self.doors, fractions)}


class CountLine(LineFeature):
    """A line whose crossings are recorded."""

    level: Level = 0.0


def _at_least_one_each(key: str, total: int, fractions: np.ndarray) -> list[int]:
    if total < len(fractions):
        raise ValueError(f"{key}: {total} cannot be shared among its {len(fractions)} separate lines.")
    return apportioned(total, fractions, least=1)


def apportioned(total: int, fractions: np.ndarray, least: int) -> list[int]:
    """Whole shares that add up to the total: each next one goes to whoever is furthest below their due."""
    shares = np.full(len(fractions), least)
    for _ in range(total - shares.sum()):
        shares[np.argmax(total * fractions - shares)] += 1
    return shares.tolist()


KINDS: dict[str, type[Feature]] = {
    "floor": Floor,
    "obstacle": Obstacle,
    "wall": Wall,
    "entrance": Entrance,
    "stair": Flight,
    "ramp": Flight,
    "escalator": Flight,
    "gates": Gates,
    "platform_edge": PlatformEdge,
    "zone": Zone,
    "count_line": CountLine,
    "lift": Lift,
    "one_way": OneWay,
    "service": Service,
    "attraction": Attraction,
    "guide": Guide,
}
