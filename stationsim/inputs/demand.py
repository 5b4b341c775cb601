"""What a scenario is made of: crowds, flows, trains and events, with their keys, defaults and ranges."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ModelWrapValidatorHandler, model_validator
from pydantic.json_schema import SkipJsonSchema

from stationsim.inputs import limits
from stationsim.inputs.clock import Time
from stationsim.inputs.records import Level, Name, Record, Speed

_MAX_WEIGHT = 1_000_000_000


def _as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | dict) else [value]


Destinations = Annotated[
    tuple[Name, ...],
    BeforeValidator(_as_list, json_schema_input_type=str | list[str] | dict[str, float]),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]
People = Annotated[int, Field(ge=0, le=limits.MAX_PEOPLE)]


class Entry(Record):
    """One [[table]] of a scenario. Times are seconds from the start."""

    label: SkipJsonSchema[str] = Field(default="", exclude=True)  # how messages refer to it


class Travellers(Entry):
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
    speed: Speed | None = None

    @property
    def count(self) -> int:
        """How many arrive."""
        return round(self.per_minute * (self.end - self.start) / 60)


class Train(Travellers):
    """A series of trains at one platform edge. `alight` and `space` are for each train; no `space` is no limit."""

    platform: Name
    first: Time
    headway: float = Field(default=0.0, gt=0, le=limits.MAX_DURATION_S)
    count: int = Field(default=1, ge=0, le=limits.MAX_TRAINS)
    dwell: float = Field(default=30.0, gt=0, le=limits.MAX_DURATION_S)
    alight: People = 0
    space: People | None = None

    @property
    def times(self) -> tuple[float, ...]:
        """When the doors open."""
        return tuple(self.first + index * self.headway for index in range(self.count))

    @model_validator(mode="after")
    def _fits_its_timetable(self) -> Self:
        if self.count > 1 and not self.headway:
            raise ValueError(f"headway: missing, and needed for {self.count} trains.")
        if self.count > 1 and self.headway < self.dwell:
            raise ValueError(f"headway: {self.headway:g} s is less than the dwell of {self.dwell:g} s.")
        if self.first + (self.count - 1) * self.headway > limits.MAX_DURATION_S:
            raise ValueError(f"the last train comes after the limit of {limits.MAX_DURATION_S:,} s.")
        return self


class Event(Entry):
    """Something that happens at one moment."""

    at: Time
    close: Name | None = None
    open: Name | None = None
    evacuate: bool = False

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.close is not None) + (self.open is not None) + self.evacuate != 1:
            raise ValueError("needs exactly one of close = NAME, open = NAME and evacuate = true.")
        return self
