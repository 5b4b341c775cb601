"""Each person's waits: a row for each way to a portal on which they lost time in a queue."""

import numpy as np
import pandas as pd

from stationsim.readout.world import World, named, seconds
from stationsim.station.rows import NONE, Ints, Table
from stationsim.station.tables import BREAK_MS, LEAST_WAIT_S


def waits_of(world: World) -> pd.DataFrame:
    log, passages = world.engine.logs[world.number], world.station.tables["passages"]
    ended = np.concatenate(log.waits)
    parts = [(ended, np.zeros(len(ended), int))]
    if log.waits_at_alarm is not None:
        parts.append(_unfinished(world, log.waits_at_alarm, round(1000 * (world.engine.schedule.alarm_s or 0))))
    parts.append(_unfinished(world, world.read("waits"), int(world.clock["now_ms"])))
    waits, places = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.lexsort((waits["end_ms"], waits["person"]))
    waits, passage = waits[order], passages[waits["passage"][order]]
    head = (waits["head"] + world.station.layout.frame.offset).round(1)
    table = {
        "id": waits["person"].astype(int),
        "feature": named(world.station.names, passage["feature"]),
        "part": passage["part"].astype(int),
        "direction": passage["sense"].astype(int),
        "on_feature": 1 - passage["closable"].astype(int),
        "wait_s": waits["lost_s"].astype(float).round(1),
        "t_start": seconds(waits["start_ms"].clip(0)),
        "t_end": seconds(waits["end_ms"]),
        "t_passed": seconds(waits["passed_ms"]),
        "place_in_line": places[order],
        "level": waits["level"].astype(float).round(1),
    }
    return pd.DataFrame(table | {"x": head[:, 0], "y": head[:, 1]})


def _unfinished(world: World, by_person: Table, now_ms: int) -> tuple[Table, Ints]:
    """With each one's place among those who still queue for the same feature in the same direction, or else 0."""
    people = np.flatnonzero(by_person["lost_s"] >= LEAST_WAIT_S)
    waits, places = by_person[people], np.zeros(len(people), int)
    waits["person"], waits["passed_ms"] = people, NONE
    in_line = np.flatnonzero(now_ms - waits["last_ms"] <= BREAK_MS)
    if len(in_line):
        lines = world.station.tables["passages"][waits["passage"][in_line]]
        by_line = pd.Series(waits["to_go_m"][in_line]).groupby(
            [lines[key] for key in ("feature", "part", "sense", "closable")]
        )
        places[in_line] = by_line.rank(method="first")
    return waits, places
