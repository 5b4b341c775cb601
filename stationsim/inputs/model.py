"""Model files: the parameters of the movement rules. `models/commuter.toml` explains each one."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from stationsim.inputs.overrides import merged, overridden
from stationsim.inputs.records import Name, Record, Share, Speed, as_plain_data, check_format, checked, read_toml
from stationsim.inputs.shipped import own_or_shipped_file, shipped_file

DEFAULT_MODEL = "commuter"

Seconds = Annotated[float, Field(ge=0, le=3600)]
Duration = Annotated[float, Field(ge=0.05, le=60)]
Metres = Annotated[float, Field(ge=0.01, le=50)]
Density = Annotated[float, Field(ge=0.01, le=10)]
Weight = Annotated[float, Field(ge=0, le=100)]
Rate = Annotated[float, Field(ge=0.05, le=10)]


def _rising(rows: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if not rows or any(first[0] >= second[0] for first, second in pairwise(rows)):
        raise ValueError("needs rows of [density, value], with rising densities.")
    return rows


def _rows(lowest: float, highest: float) -> Any:
    row = tuple[Annotated[float, Field(ge=0, le=10)], Annotated[float, Field(ge=lowest, le=highest)]]
    return Annotated[tuple[row, ...], AfterValidator(_rising)]


class People(Record):
    free_speed_mps: Speed
    free_speed_sd_mps: float = Field(ge=0, le=2)
    slowest_mps: Speed
    fastest_mps: Speed
    radius_m: float = Field(ge=0.1, le=0.5)
    radius_spread_m: float = Field(ge=0, le=0.1)
    core_m: float = Field(ge=0.1, le=0.2)
    default_density: Density
    most_density: float = Field(ge=0.01, le=7)

    @model_validator(mode="after")
    def _mean_is_in_range(self) -> Self:
        if not self.slowest_mps <= self.free_speed_mps <= self.fastest_mps:
            raise ValueError("free_speed_mps must lie between slowest_mps and fastest_mps.")
        return self


class PersonType(Record):
    """What it leaves out is as for a commuter."""

    speed_mps: Speed | None = None
    speed_sd_mps: float | None = Field(default=None, ge=0, le=2)
    radius_m: float | None = Field(default=None, ge=0.1, le=0.5)
    step_free: bool = False
    stair_effort: Weight = 1.0
    lift_effort: Weight = 1.0
    lift_places: int = Field(default=1, ge=1, le=20)
    escalator_walking: Share = 1.0
    curiosity: Weight = 1.0


class Force(Record):
    step_s: float = Field(ge=0.001, le=0.125)
    relaxation_s: Duration
    sight_m: float = Field(ge=0.8, le=5)
    view_degrees: float = Field(ge=0, le=360)
    behind: Share
    repulsion_mps2: Weight
    repulsion_range_m: Metres
    wall_repulsion_mps2: Weight
    wall_range_m: float = Field(ge=0.01, le=0.3)
    soft_overlap_m: float = Field(ge=0, le=0.3)
    stiffness_per_s2: float = Field(ge=0, le=5000)
    sliding_friction_per_ms: float = Field(ge=0, le=10000)
    time_gap_s: float = Field(ge=0, le=5)
    narrow_gap: float = Field(ge=-0.45, le=100)
    follow: Share
    lane: Share
    crush_density: float = Field(ge=3, le=20)
    creep_mps: Share
    top_speed: float = Field(ge=1, le=3)
    keep_side: float = Field(ge=-2, le=2)
    dodge: Weight
    squeeze: Share
    passing: Share
    yielding: Weight
    minority: Weight
    impatience_s: Duration
    berth_m: float = Field(ge=0.01, le=1.25)
    run_off_mps: float = Field(ge=0, le=3)
    berth_steer: Share
    give_way_mps: Share
    queue_reach_m: float = Field(ge=0, le=100)
    oncoming_density: Share
    parting_mps: float = Field(ge=0.1, le=2)
    standing_mps: Share
    sway_mps: Share
    sway_s: float = Field(ge=1, le=10)
    spread: Weight
    shun: Weight
    single_file_m: float = Field(ge=0, le=2)
    sidle_after_s: float = Field(ge=1, le=1e6)
    sidle_mps: float = Field(ge=0, le=1)
    sidle_depth_m: float = Field(ge=0.05, le=0.5)
    rivalry: Share
    rivalry_gap: Share
    rivalry_m: Metres
    stepping_mps: float = Field(ge=0.01, le=1)
    density_ahead_m: float = Field(ge=0, le=3)
    density_radius_m: float = Field(ge=0.3, le=5)

    @model_validator(mode="after")
    def _is_stable_and_sees_its_density(self) -> Self:
        if self.density_ahead_m + self.density_radius_m > self.sight_m + 1e-6:
            raise ValueError("density_ahead_m plus density_radius_m must not exceed sight_m.")
        if self.stiffness_per_s2 * self.step_s**2 > 0.25:
            raise ValueError(f"step_s must be at most {0.5 / self.stiffness_per_s2**0.5:.3f} at this stiffness.")
        if self.soft_overlap_m > 5 * self.repulsion_range_m:
            raise ValueError("soft_overlap_m must be at most 5 times repulsion_range_m.")
        return self


class DensityTables(Record):
    interpolate: bool
    speed: _rows(0, 2)  # type: ignore[valid-type]
    repulsion: _rows(0, 10)  # type: ignore[valid-type]
    view: _rows(0, 360)  # type: ignore[valid-type]
    step: _rows(0.05, 1)  # type: ignore[valid-type]


class Flow(Record):
    gamma: Rate
    stair_gamma: Rate
    jam_density: Density
    least_mps: Share
    threading: Share
    counterflow_loss: Weight
    look_ahead_m: float = Field(ge=0, le=1)
    spreading_m4ps: Weight
    keep_side_m3ps: Weight
    solid_density: Density
    force_density: Density
    hall_width_m: Metres
    hall_margin_m: Metres
    wall_margin_m: float = Field(ge=0.1, le=3)
    corner_margin_m: Metres
    wall_slowness: Weight
    run_off_m: Metres
    run_off_slowness: Weight
    detour_density: Density
    crowd_detour: Share
    stream_reach_m: Metres
    stream_density: Density
    most_slowness: float = Field(ge=1, le=100)
    memory_s: float = Field(ge=0.5, le=600)
    refresh_s: float = Field(ge=0.5, le=600)

    def speed_share(self, density: NDArray[np.float64], gamma: float | None = None) -> NDArray[np.float64]:
        """Weidmann's law: the share of the free speed that is left at each density."""
        spare_m2 = 1 / np.maximum(density, 1e-3) - 1 / self.jam_density
        share: NDArray[np.float64] = np.maximum(1 - np.exp(-(gamma or self.gamma) * spare_m2), 0)
        return share


class Cellular(Record):
    cell_m: float = Field(ge=0.3, le=0.5)
    beat_s: Duration
    beta: float = Field(ge=0, le=20)
    stay_cost: float = Field(ge=0, le=4)
    halt_cost: float = Field(ge=0, le=4)
    trace_weight: Share
    trace_s: Duration
    friction: float = Field(ge=0, lt=1)
    move_probability: float = Field(gt=0, le=1)
    shuffle_mps: Speed
    patience_s: Duration
    queue_density: Density
    crowding: Weight
    ahead: Share
    glide_s: float = Field(ge=0.125, le=1)
    apron_m: Metres


class Routes(Record):
    rethink_s: float = Field(ge=0.5, le=600)
    memory_s: float = Field(ge=0.5, le=600)
    margin_s: Seconds
    margin_share: Share
    taste_s: Seconds
    door_taste_s: Seconds
    idle_walk: Share
    patience_spread: Share
    climb_effort_spm: Weight
    descent_effort_spm: Weight
    other_side_s: Seconds
    turn_back_s: Seconds
    lift_effort_s: Seconds
    held_s: Seconds


class Portals(Record):
    door_per_ms: Rate
    train_door_per_ms: Rate
    crowded_places: float = Field(ge=0.1, le=1000)
    crowded_boarding: float = Field(ge=0.05, le=1)
    door_pitch_m: Metres
    gate_aisle_m: float = Field(ge=0.5, le=2)
    escalator_mouth_m: float = Field(ge=0, le=0.5)
    reach_m: float = Field(ge=0.8, le=1.25)
    lead_s: Duration
    lapse_s: Duration
    standoff_m: float = Field(ge=0.1, le=0.6)
    entry_room_m: float = Field(ge=0.3, le=0.8)
    entry_density: Density
    wait_near_m: Metres
    wait_far_m: Metres
    wait_density: Density
    wait_reach_m: Metres
    landing_density: Density
    blocking_density: Density
    rider_gap_s: Duration
    edge_gap_m: float = Field(ge=0, le=1.5)
    train_gap_s: Seconds
    released_gate_per_minute: float = Field(ge=0.1, le=120)
    changeover_s: Seconds


class Flights(Record):
    stair_up_mps: Speed
    stair_down_mps: Speed
    stair_slope: float = Field(ge=0.1, le=2)
    stair_up_per_ms: Rate
    stair_down_per_ms: Rate
    ramp_per_ms: Rate
    ramp_slowing: Weight
    stair_crowding: float = Field(ge=0, le=2)


class Lifts(Record):
    density: Density
    transfer_s: Duration
    hold_s: Duration
    step_mps: Speed


class Errands(Record):
    spread: float = Field(ge=0, le=2)
    linger_near_m: Metres
    linger_far_m: Metres
    group_slack_m: Metres
    group_patience_s: Seconds


class Emergency(Record):
    response_mean_s: float = Field(gt=0, le=3600)
    response_sd_s: Seconds
    response_longest_s: Seconds
    familiar: Share
    unknown_way_s: Seconds
    habit_wait: Share
    comply: Share
    guide_range_m: float = Field(ge=1, le=100)
    urgent_speed: float = Field(ge=0, le=1)
    urgent_beta: Weight
    jostle: float = Field(ge=0, le=0.5)


class Model(Record):
    format: int = 1
    people: People
    force: Force
    density: DensityTables
    flow: Flow
    cellular: Cellular
    routes: Routes
    portals: Portals
    flights: Flights
    lifts: Lifts
    errands: Errands
    emergency: Emergency
    types: dict[Name, PersonType]

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


def read_model(name_or_file: str | Path, overrides: Mapping[str, object] = MappingProxyType({})) -> Model:
    """A shipped model by name, or a model file. Override keys are dotted: "force.time_gap_s"."""
    path = own_or_shipped_file(name_or_file, "models", "model", "shipped model")
    return checked(Model, as_plain_data(overridden(_document(path), overrides, str(path))), str(path))


def _document(path: Path) -> dict[str, Any]:
    """A file's values, over those of the shipped model that it is `based_on`: by default, the default model."""
    document = read_toml(path)
    check_format(document, str(path))
    base_path = shipped_file(
        str(document.pop("based_on", DEFAULT_MODEL)), "models", f"{path}: based_on", "shipped model"
    )
    if base_path == path:
        return document
    return merged(_document(base_path), document)
