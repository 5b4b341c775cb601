"""Filling device memory with a station, and a model and a population for each world."""

import numpy as np

from stationsim.engine import state
from stationsim.engine.memory import Memory
from stationsim.engine.state import DENSITY_ROWS, ROUND_S, ROWS_PER_DENSITY, SECTIONS, STATE
from stationsim.engine.ways import load_ways
from stationsim.inputs.model import Model
from stationsim.station.population import Population
from stationsim.station.rows import FAR, NONE, Floats, Index, Table, starts
from stationsim.station.schedule import Schedule
from stationsim.station.tables import COUNT_LINE


def load(schedule: Schedule, models: list[Model], populations: list[Population]) -> Memory:
    station, model = schedule.station, models[0]
    shared = station.tables | _scenario_tables(schedule)
    plans = len(schedule.goals.listed) * len(shared["manners"])
    has_groups = any((population.people["group_size"] > 1).any() for population in populations)
    has_posts = has_groups or len(schedule.attractions) or schedule.alarm_s is not None
    has_posts = bool(has_posts or schedule.scenario.automatic_response)
    spaces, passages = shared["spaces"], shared["passages"].copy()
    cells = np.array([raster.cell_count for raster in station.rasters])[passages["space"]]
    ways, step_free = int(cells.sum()), cells * np.isin(passages["space"], list(schedule.tight_cells))
    passages["step_free_rows"] = (ways + starts(step_free)[:-1] - passages["first_way"]) * (step_free > 0)
    shared["passages"], shared["edges"] = passages, shared["edges"].copy()
    shared["edges"]["is_idle"] = schedule.are_idle(shared["edges"])
    exits = spaces["end_passage"] - spaces["first_passage"]
    people = max(len(population.people) for population in populations)
    columns = int((spaces["corner"][:, 0] + spaces["columns"]).max() / model.force.sight_m) + 8
    buckets = 2 * max(people, 64) + columns + state.BUCKETS_PER_BLOCK
    coarse = int(exits @ (spaces["end_patch"] - spaces["first_patch"]).astype(np.int64))
    count_lines = int((shared["features"]["kind"] == COUNT_LINE).sum())
    lengths = {name: len(table) for name, table in shared.items()} | {
        "ways": ways + int(step_free.sum()),
        "platform_states": int(shared["patches"]["platform"].max()) + 1,
        "ended_waits": 1000 + people,
        "empty_times": coarse,
        "streamlines": coarse,
        "crowded_times": coarse,
        "links": int(np.append(exits, [0])[passages["next_space"]].sum()),
        "remaining": plans * len(passages),
        "posts": len(shared["patches"]) * has_posts,
        "barred": len(shared["cells"]) * schedule.operation.closes_zones,
        "queue_bins": state.QUEUE_BINS * len(passages),
        "buckets": buckets,
        "blocks": buckets // state.BUCKETS_PER_BLOCK + 1,
        "crossings": 100_000 + people * min(1 + count_lines, 8),
        **dict.fromkeys(("people", "minds", "waits", "arrivals", "bodies", "moved", "filings"), people),
        **dict.fromkeys(("xs", "ys", "levels"), people + state.STRETCH),
    }
    common, parameters = _starting_states(schedule), {each: _parameters(each) for each in set(models)}
    lengths |= {name: len(table) for name, table in (common | parameters[model]).items()}
    memory = Memory(STATE, lengths, len(populations))
    for name, table in shared.items():
        memory.write(name, table)
    load_ways(memory, schedule, range(len(spaces)))
    extents = {name: lengths[name] for name in ("features", "passages", "patches")} | {"plans": plans}
    for world, population in enumerate(populations):
        own = _people(schedule, population)
        clock = {"seed": population.seed, "listed": len(own["moved"])}
        own["clock"] = state.Clock.table(
            1, grid_columns=columns, urgency=schedule.scenario.evacuation.urgency, **clock, **extents
        )
        for name, table in (common | parameters[models[world]] | own).items():
            memory.write(name, table, world)
    return memory


def _scenario_tables(schedule: Schedule) -> dict[str, Table]:
    tolls_s = schedule.goals.tolls_s().ravel()
    return schedule.kinds.tables() | {
        "stops": schedule.trains.stops,
        "cars": schedule.trains.cars,
        "attractions": schedule.attractions,
        "tolls": state.Number.table(len(tolls_s), value=tolls_s),
        "errand_goals": Index.table(len(schedule.errand_goals), index=schedule.errand_goals),
    }


def _starting_states(schedule: Schedule) -> dict[str, Table]:
    tables = schedule.station.tables
    features, lifts = len(tables["features"]), tables["lifts"]
    stops = starts(np.bincount(schedule.trains.stops["feature"], minlength=features))
    return {
        "patch_states": state.PatchState.table(len(tables["patches"])),
        "space_states": state.SpaceState.table(len(tables["spaces"])),
        "site_states": state.SiteState.table(len(tables["sites"])),
        "feature_states": state.FeatureState.table(features, stop=stops[:-1], end_stop=stops[1:]),
        "passage_states": state.PassageState.table(len(tables["passages"]), shut=tables["passages"]["most_places"] > 0),
        "meter_states": state.MeterState.table(len(tables["meters"])),
        "stop_states": state.StopState.table(len(schedule.trains.stops)),
        "car_states": state.CarState.table(len(schedule.trains.cars)),
        "lift_states": state.LiftState.table(len(lifts), level=tables["landings"]["level"][lifts["first_landing"]]),
        "landing_states": state.LandingState.table(len(tables["landings"])),
        "place_holders": Index.table(len(tables["places"]), index=NONE),
        "sources": state.Source.table(len(schedule.station.source_features)),
    }


def _parameters(model: Model) -> dict[str, Table]:
    sections = {f"{name}_model": tuple(getattr(model, name).model_dump().values()) for name in SECTIONS}
    return {name: np.array([row], STATE.own[name]) for name, row in sections.items()} | {
        "by_density": by_density(model)
    }


def by_density(model: Model) -> Table:
    density = np.arange(DENSITY_ROWS) / ROWS_PER_DENSITY

    def looked_up(rows: tuple[tuple[float, float], ...]) -> Floats:
        limits, values = np.array(rows).T
        stepped = values[np.maximum(np.searchsorted(limits, density, side="right") - 1, 0)]
        return np.interp(density, limits, values) if model.density.interpolate else stepped

    def sending(gamma: float) -> Floats:
        flux = density * model.flow.speed_share(density, gamma)
        return np.where(density > density[flux.argmax()], flux.max() / np.maximum(density, 1e-3), FAR)

    return state.ByDensity.table(
        DENSITY_ROWS,
        speed=looked_up(model.density.speed),
        repulsion=looked_up(model.density.repulsion),
        view_cosine=np.cos(np.radians(np.maximum(model.force.view_degrees - looked_up(model.density.view), 0) / 2)),
        # The clock counts milliseconds.
        ticks=np.minimum(
            np.ceil(ROUND_S / (model.force.step_s * looked_up(model.density.step)) - 1e-6), state.ROUND_MS
        ),
        level_law=model.flow.speed_share(density),
        stair_law=model.flow.speed_share(density, model.flow.stair_gamma),
        level_sending=sending(model.flow.gamma),
        stair_sending=sending(model.flow.stair_gamma),
    )


def _people(schedule: Schedule, population: Population) -> dict[str, Table]:
    station, travellers = schedule.station, population.people
    same = ("position", "velocity", "space", "goal", "due_ms", "free_mps", "radius_m", "berth_m")
    copied = {name: travellers[name] for name in same}
    people = state.Person.table(
        len(travellers), anchor=travellers["position"], sway=np.arange(len(travellers)) * 0.618 % 1, **copied
    )
    people["needs_step_free"] = np.array([kind.step_free for kind in schedule.kinds.types.values()])[travellers["kind"]]
    present = people[: int((travellers["source"] == NONE).sum())]
    present["in_ms"], present["strides_at_portal"] = 0, state.LONG_AGO
    present["busy"] = travellers["awaits_alarm"][: len(present)]
    patch = np.zeros(len(present), int)
    for number, (space, raster) in enumerate(zip(station.tables["spaces"], station.rasters, strict=True)):
        here = present["space"] == number
        cells = station.tables["cells"][space["first_cell"] + raster.cell_at(present["position"][here])]
        present["regime"][here], patch[here] = station.tables["areas"]["regime"][cells["area"]], cells["patch"]
    source = travellers["source"][len(present) :]
    bounds = starts(np.bincount(source, minlength=len(station.source_features)))
    bodies = {name: present[name] for name in ("position", "velocity", "radius_m", "passage")}
    level = station.tables["spaces"]["level"][present["space"]]
    return {
        "people": people,
        "minds": _minds(travellers),
        "moved": state.Body.table(len(present), level=level, person=np.arange(len(present)), **bodies),
        "filings": state.Filing.table(len(present), regime=present["regime"], patch=patch),
        "arrivals": Index.table(len(source), index=len(present) + np.argsort(source, kind="stable")),
        "sources": state.Source.table(len(bounds) - 1, next=bounds[:-1], end=bounds[1:]),
    }


def _minds(travellers: Table) -> Table:
    same = ("kind", "stop", "errands", "group_size", "response_ms", "escape_goal", "is_habitual")
    return state.Mind.table(
        len(travellers),
        usual_mps=travellers["free_mps"],
        leader=np.arange(len(travellers)) - travellers["group_rank"],
        spot=travellers["position"],
        spot_m=FAR,
        busy_until_ms=travellers["response_ms"],
        **{name: travellers[name] for name in same},
    )
