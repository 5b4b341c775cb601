"""How a scenario runs the station: events, the evacuation plan, the automatic response and crowd control."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from stationsim.inputs.clock import Time
from stationsim.inputs.demand import Entry, Seconds
from stationsim.inputs.features import ANY_CASE, Range
from stationsim.inputs.records import Level, Name, Names, Record, Share

FEATURE_ACTIONS = ("close", "open", "stop", "reverse", "release", "split", "restore")
TRAIN_ACTIONS = ("cancel", "delay")

Density = Annotated[float, Field(gt=0, le=10)]
Wait = Annotated[float, Field(ge=0, le=36_000)]


class PostedGuide(Record):
    """A guide whom an event places. `at` is in the layout's coordinates."""

    at: tuple[float, float]
    level: Level = 0.0
    name: Name | None = None
    to: Names = ()
    range: Range | None = None
    comply: Share | None = None


class Event(Entry):
    """Something that happens at one moment."""

    at: Time
    close: Name | None = None
    open: Name | None = None
    stop: Name | None = None
    reverse: Name | None = None
    release: Name | None = None
    split: Name | None = None
    forward: int | None = Field(default=None, ge=0)
    backward: int | None = Field(default=None, ge=0)
    restore: Name | None = None
    cancel: Name | None = None
    delay: Name | None = None
    by: Seconds | None = None
    guide: PostedGuide | None = None
    evacuate: bool = False

    @property
    def actions(self) -> list[str]:
        return [key for key in (*FEATURE_ACTIONS, *TRAIN_ACTIONS, "guide", "evacuate") if getattr(self, key)]

    @property
    def action(self) -> str:
        return self.actions[0]

    @property
    def subject(self) -> str:
        """The feature that it acts on, if any."""
        name = getattr(self, self.action)
        return name if isinstance(name, str) else ""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if len(self.actions) != 1:
            named = ", ".join((*FEATURE_ACTIONS, *TRAIN_ACTIONS))
            raise ValueError(f"needs exactly one of {named} (each = NAME), guide and evacuate = true.")
        if (self.delay is None) != (self.by is None):
            raise ValueError('"delay" names the platform edge and "by" gives the seconds: they go together.')
        if (self.split is None) != (self.forward is None and self.backward is None):
            raise ValueError('"split" names the gates, and "forward" and "backward" count them: they go together.')
        return self


class Delays(Record):
    """Even from `shortest` to `longest`; or, with a `mean`, log-normal and cut to them."""

    shortest: Wait = 0.0
    longest: Wait
    mean: Annotated[Wait, Field(gt=0)] | None = None
    sd: Wait | None = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if (self.mean is None) != (self.sd is None):
            raise ValueError('"mean" and "sd" go together.')
        if not self.shortest <= (self.mean or self.shortest) <= self.longest:
            raise ValueError("needs shortest, mean and longest in rising order.")
        return self


def _as_delays(value: Any) -> Any:
    return value if isinstance(value, dict) else {"shortest": value, "longest": value}


class Evacuation(Record):
    """What follows the alarm. What is None comes from the model."""

    response: Annotated[Delays, BeforeValidator(_as_delays, json_schema_input_type=float | Delays)] | None = None
    familiar: Share | None = None
    comply: Share | None = None
    urgency: Share = 0.0
    standing_trains: Annotated[Literal["empty", "leave"], ANY_CASE] = "empty"
    empty_trains: Names = ()
    escalators: Annotated[Literal["stop", "outward", "run", "close"], ANY_CASE] = "stop"
    gates: Annotated[Literal["release", "run"], ANY_CASE] = "release"


class AutomaticResponse(Record):
    """What happens wherever the crowd has been denser than `density` for `after` seconds."""

    density: Density = 4.0
    after: Wait = 10.0
    guide: bool = True
    widen: bool = True
    jostle: bool = True


class Control(Entry):
    """Holds the ways towards a zone from when it is denser than `above` until it is less dense than `below`."""

    zone: Name
    hold: Names = Field(min_length=1)
    above: Density
    below: Density

    @model_validator(mode="after")
    def _releases_lower(self) -> Self:
        if self.below > self.above:
            raise ValueError(f'below: {self.below:g} is more than "above", {self.above:g}.')
        return self
