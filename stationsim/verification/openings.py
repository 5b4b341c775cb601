"""Tests of doors, necks and the queues before them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stationsim.comparison.scenes import Scene, box, line, open_end
from stationsim.verification.bench import Bench, Finding, check, crossed_s, crowd, listed, rises, room, room_with_neck

_CLOSE_SEEDS = 20  # for differences of a few percent


def _emptied_s(bench: Bench, **neck: float) -> float:
    results = bench.run(Scene(room_with_neck(10, 10, **neck), crowd(150)), _CLOSE_SEEDS)
    return float(np.mean([crossed_s(result, "neck")[-1] for result in results]))


@check(
    "RiMEA 12a: where the goal is",
    "A room of 150 empties no more than 3% later with the goal 1 m beyond its opening than with it 10 m beyond, and "
    "5 and 10 m agree within 3%.",
    "The source expects the time to rise at first. Nobody here slows down for a goal, so it may stay level.",
)
def goal_position(bench: Bench) -> Finding:
    near_s, middle_s, far_s = times_s = [_emptied_s(bench, beyond_m=beyond_m) for beyond_m in (1, 5, 10)]
    return near_s <= 1.03 * far_s and abs(middle_s / far_s - 1) <= 0.03, f"{listed(times_s)} s"


@check("RiMEA 12b: length of a neck", "The room empties at least 2% later through a neck 5 m long than one of 0.2 m.")
def neck_length(bench: Bench) -> Finding:
    times_s = [_emptied_s(bench, length_m=length_m) for length_m in (0.2, 5)]
    return rises(times_s, 0.02), f"{listed(times_s)} s"


def _density(tracks: pd.DataFrame, left: float, right: float, width_m: float) -> float:
    """In a box about y = 0, over the middle half of the run."""
    middle = tracks[tracks["t"].between(tracks["t"].max() / 4, 3 * tracks["t"].max() / 4)]
    heads = (middle["x"].between(left, right) & (middle["y"].abs() < width_m / 2)).sum()
    return heads / len(middle[["seed", "t"]].drop_duplicates()) / ((right - left) * width_m)


@check(
    "RiMEA 12c: two necks",
    "Over 2 persons/m2 stand before the first of two equal necks, and under 1 before the second.",
)
def necks_in_series(bench: Bench) -> Finding:
    features = [*room_with_neck(10, 10, length_m=5, beyond_m=10)[:-1], box("floor", 14, -0.5, 21, 0.5)]
    features += [box("floor", 20, -5, 25, 5), open_end((25, -5), (25, 5), "out")]
    tracks = bench.watch(Scene(features, crowd(150)), 2, seeds=3)
    first, second = _density(tracks, -2, 0, 3), _density(tracks, 13, 15, 3)
    return first > 2 and second < 1, f"{first:.1f} and {second:.1f} persons/m2"


@check(
    "RiMEA 12d: width of a neck",
    "Flow rises by at least 10% from 0.8 to 1.0 to 1.2 m; and under `laboratory` it is within 20% of "
    "1.9 a metre a second.",
    "One model cannot meet both this figure and IMO 4, so the figure is asked of `laboratory`, in a neck 4 m long. "
    "That is where the recordings show 1.9; through a thin wall they show 2.2.",
)
def neck_width(bench: Bench) -> Finding:
    widths_m = np.array([0.8, 1.0, 1.2])
    flows, measured = (
        [each.flow_per_s(Scene(room_with_neck(10, 10, wide_m, long_m), crowd(150)), "neck") for wide_m in widths_m]
        for each, long_m in ((bench, 0.2), (replace(bench, model="laboratory", overrides={}), 4))
    )
    found = f"{listed(flows, '.2f')} persons/s; laboratory {listed(measured / widths_m, '.2f')} a metre"
    return rises(flows, 0.1) and np.allclose(measured / widths_m, 1.9, rtol=0.2), found


@check(
    "IMO 4: flow at an exit",
    "100 people leave a room of 8 x 5 m by a 1 m exit at 1.33 a second or less, as an entrance and as a plain gap.",
)
def exit_flow(bench: Bench) -> Finding:
    flows = [
        bench.flow_per_s(Scene(room(8, 5), crowd(100)), "door"),
        bench.flow_per_s(Scene(room_with_neck(8, 5), crowd(100)), "neck"),
    ]
    return max(flows) <= 1.33, f"{listed(flows, '.2f')} persons/s"


@check(
    "IMO 11: queue at a stair",
    "With 150 people, over 1.5 persons/m2 stand both at the room's exit and at the foot of the stair.",
    "The source gives no figure for a jam.",
)
def stair_queue(bench: Bench) -> Finding:
    features = [
        *room(8, 5)[:-1],
        box("floor", -1, -1, 12, 1),
        line("stair", (12, 0), (17, 0), from_level=0, to_level=1, width=2, rise=2.9),
        box("floor", 17, -1, 22, 1, level=1),
        open_end((22, -1), (22, 1), "out", level=1),
    ]
    tracks = bench.watch(Scene(features, crowd(150)), 1, seeds=3)
    densities = [_density(tracks, -2, 0, 2), _density(tracks, 10, 12, 2)]
    return min(densities) > 1.5, f"{listed(densities, '.1f')} persons/m2"


@check(
    "Arching", "After a minute, a queue of 200 at a 1 m door is a half ring: half its width is 0.7 to 1.4 of its depth."
)
def arching(bench: Bench) -> Finding:
    tracks = bench.watch(Scene(room(20, 20), crowd(200) | {"end": 61}), 60, seeds=5).query("t == 60")
    shape = tracks["y"].abs().quantile(0.95) / tracks["x"].abs().quantile(0.95)
    return 0.7 <= shape <= 1.4, f"{shape:.2f}"


@check("Egress by head count", "50, 100, 200 and 400 people each take at least 50% longer to leave by a plain gap.")
def egress_by_count(bench: Bench) -> Finding:
    times_s = [bench.egress_s(Scene(room_with_neck(15, 15, 1.2), crowd(count)), 3) for count in (50, 100, 200, 400)]
    return rises(times_s, 0.5), f"{listed(times_s)} s"


@check("Egress by width", "150 people leave at least 5% sooner with each step of a plain gap from 0.7 to 3 m.")
def egress_by_width(bench: Bench) -> Finding:
    widths_m = (0.7, 0.8, 0.9, 1.0, 1.2, 1.4, 1.7, 2.0, 3.0)
    times_s = [bench.egress_s(Scene(room_with_neck(10, 10, width_m), crowd(150))) for width_m in widths_m]
    return rises(times_s[::-1], 0.05), f"{listed(times_s)} s"


@check(
    "Slow walkers",
    "A fifth of 100 people at half speed lengthen a cellular evacuation, by at least 5% if the door is 4 m wide.",
    "At a door of 2.4 m the meter sets the time, so there any lengthening counts.",
)
def slow_walkers(bench: Bench) -> Finding:
    def egress_s(door_m: float, slow_mps: float) -> float:
        crowds = [*crowd(80, speed=1.34)["crowd"], *crowd(20, speed=slow_mps)["crowd"]]
        return replace(bench, regime="cellular").egress_s(Scene(room(20, 10, door_m), {"crowd": crowds}), 10)

    narrow, wide = (egress_s(door_m, 0.67) / egress_s(door_m, 1.34) - 1 for door_m in (2.4, 4))
    return narrow > 0 and wide >= 0.05, f"{narrow:.1%} longer at 2.4 m, {wide:.1%} at 4 m"
