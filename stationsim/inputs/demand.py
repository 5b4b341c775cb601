"""Who takes part in a scenario: crowds, flows and trains, with their keys, defaults and ranges."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ModelWrapValidatorHandler, model_validator
from pydantic.json_schema import SkipJsonSchema

from stationsim.inputs import limits
from stationsim.inputs.clock import Time
from stationsim.inputs.records import Level, Name, Names, Record, Share, Speed

_MAX_WEIGHT = 1_000_000_000


def _some_weight(weights: Any) -> Any:
    if not sum(weights.values() if isinstance(weights, dict) else weights):
        raise ValueError("at least one weight must be above 0.")
    return weights


def _at_most_everybody(shares: dict[int, float]) -> dict[int, float]:
    if sum(shares.values()) > 1 + 1e-9:
        raise ValueError("the shares add up to more than 1.")
    return shares


Weight = Annotated[float, Field(ge=0, le=_MAX_WEIGHT, strict=True)]
Weights = Annotated[tuple[Weight, ...], Field(max_length=10_000), AfterValidator(_some_weight)]
Mix = Annotated[dict[Name, Weight], AfterValidator(_some_weight)]
Groups = Annotated[dict[Annotated[int, Field(ge=2, le=limits.MAX_GROUP)], Share], AfterValidator(_at_most_everybody)]
Destinations = Annotated[Names, BeforeValidator(lambda to: to, json_schema_input_type=str | list[str] | Mix)]
People = Annotated[int, Field(ge=0, le=limits.MAX_PEOPLE)]
Seconds = Annotated[float, Field(gt=0, le=limits.MAX_DURATION_S)]


class Entry(Record):
    """One [[table]] of a scenario. Times are seconds from the start."""

    label: SkipJsonSchema[str] = Field(default="", exclude=True)  # how messages refer to it


class Mixed(Entry):
    """People whose types and groups may differ from the scenario's."""

    mix: Mix | None = None
    groups: Groups | None = None


class Travellers(Mixed):
    """People with somewhere to go. No `to` is any way to the street; of several, each takes the quickest.

    Where the file gives `to` as a table of weights, `shares` holds the fraction bound for each name instead.
    """

    to: Destinations = ()
    shares: SkipJsonSchema[tuple[float, ...] | None] = Field(default=None, exclude=True)

    @model_validator(mode="wrap")
    @classmethod
    def _read_shares(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        entry = validate(data)
        if not (isinstance(data, dict) and isinstance(data.get("to"), dict)):
            return entry
        weights = list(data["to"].values())
        if not all(type(weight) in (int, float) and 0 <= weight <= _MAX_WEIGHT for weight in weights):
            raise ValueError(f"to: each weight must be a number from 0 to {_MAX_WEIGHT:,}.")
        if not (total := sum(weights)):
            raise ValueError("to: at least one weight must be above 0.")
        if len(weights) != len(entry.to):
            raise ValueError("to: a name is given twice.")
        return entry.model_copy(update={"shares": tuple(weight / total for weight in weights)})


class Crowd(Travellers):
    """People present at the start: a count in a zone, or one at each point (in local metres, once read)."""

    zone: Name | None = None
    count: People = 0
    at: tuple[tuple[float, float], ...] | None = None
    level: Level = 0.0
    speed: Speed | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.zone is None) == (self.at is None):
            raise ValueError('needs either "zone" and "count", or "at".')
        has_count = "count" in self.model_fields_set
        if self.at is None and not has_count:
            raise ValueError("count: missing.")
        if self.at is not None and has_count and self.count != len(self.at):
            raise ValueError(f'count is {self.count}, but "at" places {len(self.at)}: one person at each point.')
        return self


class Flow(Travellers):
    """People arriving from the street. Once read, `end` is the scenario's unless the flow has its own."""

    origin: Name = Field(alias="from")
    per_minute: float = Field(ge=0, le=1_000_000)
    start: Time = 0.0
    end: Time = 0.0
    profile: Weights | None = None  # of equal slices of the time from start to end
    speed: Speed | None = None

    @property
    def count(self) -> int:
        """How many arrive."""
        return round(self.per_minute * (self.end - self.start) / 60)


class Train(Travellers):
    """A series of trains at one platform edge. The numbers of people are for each train."""

    platform: Name
    first: Time = 0.0
    headway: Seconds = 0.0
    count: int = Field(default=1, ge=0, le=limits.MAX_TRAINS)
    listed: tuple[Time, ...] | None = Field(default=None, alias="times", max_length=limits.MAX_TRAINS)
    dwell: Seconds = 30.0
    max_dwell: Seconds | None = None
    alight: People = 0
    space: People | None = None
    capacity: People | None = None
    load: People | None = None  # on arrival, with those who alight
    cars: int | None = Field(default=None, ge=1, le=limits.MAX_CARS)
    loading: Weights | None = None  # of the cars
    walk_through: bool = False  # people move along inside it, from a full car to one with room
    starts_here: bool = False  # it comes empty, so a demand table gives it no riders

    @property
    def times(self) -> tuple[float, ...]:
        """When the doors are due to open."""
        regular = tuple(self.first + index * self.headway for index in range(self.count))
        return regular if self.listed is None else tuple(sorted(self.listed))

    @property
    def car_weights(self) -> tuple[float, ...]:
        return self.loading or (1.0,) * (self.cars or 1)

    @model_validator(mode="after")
    def _fits_its_timetable(self) -> Self:
        if self.listed is not None and (both := self.model_fields_set & {"first", "headway", "count"}):
            raise ValueError(f'has "times", so it cannot have "{min(both)}" too.')
        if self.listed is None and "first" not in self.model_fields_set:
            raise ValueError('first: missing. Give it, or a list of "times".')
        if self.count > 1 and not self.headway:
            raise ValueError(f"headway: missing, and needed for {self.count} trains.")
        if self.count > 1 and self.headway < self.dwell:
            raise ValueError(f"headway: {self.headway:g} s is less than the dwell of {self.dwell:g} s.")
        if self.first + (self.count - 1) * self.headway > limits.MAX_DURATION_S:
            raise ValueError(f"the last train comes after the limit of {limits.MAX_DURATION_S:,} s.")
        if (self.max_dwell or self.dwell) < self.dwell:
            raise ValueError(f"max_dwell: {self.max_dwell:g} s is less than the dwell of {self.dwell:g} s.")
        return self

    @model_validator(mode="after")
    def _holds_its_people(self) -> Self:
        if self.space is not None and self.capacity is not None:
            raise ValueError('give either "space", or "capacity" and "load".')
        if self.starts_here and (self.alight or self.load):
            raise ValueError('starts_here: such a train comes empty, so "alight" and "load" must be 0.')
        if self.capacity is not None and self.load is None:
            raise ValueError('load: missing, and needed with "capacity". Write load = 0 for an empty train.')
        if self.load is not None and self.load < self.alight:
            raise ValueError(f"load: {self.load} is less than the {self.alight} who alight, whom it includes.")
        if self.capacity is not None and (self.load or 0) > self.capacity:
            raise ValueError(f"load: {self.load} is more than the capacity of {self.capacity}.")
        if self.loading and len(self.loading) != (self.cars or min(len(self.loading), limits.MAX_CARS)):
            raise ValueError(f"loading: has {len(self.loading)} weights, and needs one for each car.")
        return self


class Errand(Entry):
    """A share of people who first go to a service. Without `from`, of all who come from the street."""

    service: Names = Field(min_length=1)
    share: Share
    origins: Names = Field(default=(), alias="from")
