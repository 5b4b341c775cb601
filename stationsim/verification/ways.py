"""Tests of finding the way: round corners, between exits and floors, and past other people."""

import numpy as np
import shapely

from stationsim.comparison.scenes import Drawn, Scene, box, line, open_end
from stationsim.verification.bench import Bench, Finding, check, corridor, crossed_s, crowd, listed, rises


@check("RiMEA 6: corner", "20 people all get round a left turn 2 m wide, and no step of theirs crosses a wall.")
def corner(bench: Bench) -> Finding:
    legs = [(0, 0, 12, 2), (10, 0, 12, 12)]
    features = [*(box("floor", *leg) for leg in legs), box("zone", 0, 0, 6, 2, name="room")]
    tracks = bench.watch(Scene([*features, open_end((10, 12), (12, 12), "out")], crowd(20)), 0.1, seeds=3)
    paths = shapely.linestrings(
        tracks[["x", "y"]].to_numpy(), indices=tracks.groupby(["seed", "id"]).ngroup().to_numpy()
    )
    floor = shapely.union_all([shapely.box(*leg) for leg in legs])
    around = (tracks.groupby(["seed", "id"])["y"].last() > 11.5).sum()
    astray = (~shapely.covers(floor, paths)).sum()
    return around == 60 and astray == 0, f"{around} of 60 round in three seeds; {astray} through a wall"


@check(
    "RiMEA 8: parameter study",
    "A three-storey building empties at least 5% sooner with each rise of the free speed: 0.9, 1.3 and 1.7 m/s.",
    "The plan is our own, since the source's dimensions were not seen: 20 rooms of 4 people on each floor.",
)
def parameter_study(bench: Bench) -> Finding:
    features: list[Drawn] = [line("entrance", (0, 0), (0, 2), name="out"), box("floor", 48, 0, 51, 6.5, level=1)]
    for level in range(3):
        features += [
            box("floor", 0, 0, 40, 2, level=level),
            box("zone", 0, -5, 40, 7, name=f"floor {level}", level=level),
        ]
        for x in range(0, 40, 4):
            rooms = [(x, -5, x + 3.8, -0.2), (x, 2.2, x + 3.8, 7), (x + 1.4, -1, x + 2.4, 3)]
            features += [box("floor", *each, level=level) for each in rooms]
    features += [
        line("stair", (40, 1), (48, 1), from_level=0, to_level=1, width=2),
        box("floor", 48, -3, 51, 2, level=1),
        box("floor", 38, -8, 51, -6, level=1),
        box("floor", 49, -8, 51, 0, level=1),
        box("floor", 38, -8, 39.8, -4, level=1),
        line("stair", (0, 1), (-8, 1), from_level=1, to_level=2, width=2),
        box("floor", -10, -8, -8, 2, level=2),
        box("floor", -10, -8, 2, -6, level=2),
        box("floor", 0, -8, 2, -4, level=2),
    ]
    times_s = [
        bench.egress_s(
            Scene(features, {"crowd": [crowd(80, f"floor {n}", speed=speed)["crowd"][0] for n in range(3)]}), 3
        )
        for speed in (1.7, 1.3, 0.9)
    ]
    return rises(times_s, 0.05), f"{listed(times_s[::-1])} s"


def _hall(*doors: tuple[float, float]) -> list[Drawn]:
    """30 x 20 m, with a door 1 m wide from each of these points eastwards."""
    return [box("floor", 0, 0, 30, 20), *(line("entrance", (x, y), (x + 1, y), name=f"at {x}, {y}") for x, y in doors)]


@check("RiMEA 9: large room", "1,000 people take 1.7 to 2.1 times as long by two exits as by four.")
def large_room(bench: Bench) -> Finding:
    doors, standing = [(4, 0), (25, 0), (4, 20), (25, 20)], box("zone", 2, 2, 28, 18, name="room")
    four_s, two_s = (bench.egress_s(Scene([*_hall(*doors[:count]), standing], crowd(1000)), 2) for count in (4, 2))
    return 1.7 <= two_s / four_s <= 2.1, f"{four_s:.0f} and {two_s:.0f} s, {two_s / four_s:.2f} times"


@check(
    "RiMEA 10: assigned exits",
    "Of 23 people in 12 rooms, the 15 and the 8 all leave by the exits that they were given.",
)
def assigned_exits(bench: Bench) -> Finding:
    features = [box("floor", 0, 0, 19.2, 1), box("floor", 9, 0, 10, 6.2)]
    features += [line("entrance", (9, 6.2), (10, 6.2), name="main"), line("entrance", (19.2, 0), (19.2, 1), name="end")]
    crowds = []
    for number in range(1, 13):
        column, is_north = (number - 1) % 6, number <= 6
        x, y = 3 * column + 1.2 * (column > 2), 1.1 if is_north else -5.1
        features += [box("floor", x, y, x + 2.9, y + 5), box("floor", x + 1, y + 2.5, x + 1.9, 0.5)]
        features.append(box("zone", x, y, x + 2.9, y + 5, name=f"room {number}"))
        crowds += crowd(1 if number == 3 else 2, f"room {number}", to="main" if column < 4 else "end")["crowd"]
    journeys = bench.run(Scene(features, {"crowd": crowds}), 1)[0].journeys
    right = journeys.loc[journeys["exit"] == journeys["destination"], "exit"].tolist()
    return (right.count("main"), right.count("end")) == (15, 8), f"{right.count('main')} and {right.count('end')}"


@check(
    "RiMEA 11: choice of exit",
    "Of 1,000 people, more than half take the nearer of two exits, and over a tenth the other.",
)
def exit_choice(bench: Bench) -> Finding:
    features = [*_hall((21, 20), (27, 20)), box("zone", 0, 0, 14, 20, name="room")]
    share = np.mean(
        [(result.journeys["exit"] == "at 21, 20").mean() for result in bench.run(Scene(features, crowd(1000)), 2)]
    )
    return 0.5 < share < 0.9, f"{share:.1%} take the nearer"


@check("NIST 4.1: an exit closes", "Somebody 5 m from an exit that shuts at 1 s leaves by the other.")
def exit_closes(bench: Bench) -> Finding:
    scenario = {"crowd": [{"at": [[4.5, 5]]}], "event": [{"at": 1, "close": "at 4, 0"}]}
    exits = {result.journeys["exit"][0] for result in bench.run(Scene(_hall((4, 0), (25, 0)), scenario))}
    return exits == {"at 25, 0"}, f"leaves {' and '.join(sorted(exits))}"


@check(
    "RiMEA 14: choice of route",
    "Of 30 people, over 80% take 16 m with two stairs if the level way is 140 m, and under 20% if it is 30 m.",
    "The source only asks which way is taken; the lengths are ours.",
)
def route_choice(bench: Bench) -> Finding:
    shares = []
    for aside_m in (62, 7):
        features = [box("floor", -6, -3, 0, 3), box("zone", -6, -3, 0, 3, name="room"), box("floor", 12, -3, 18, 3)]
        features += [box("floor", x, 0, x + 2, aside_m) for x in (-2, 12)] + [
            box("floor", -2, aside_m - 2, 14, aside_m)
        ]
        features += [box("floor", 4, -1, 8, 1, level=1), open_end((18, -3), (18, 3), "out")]
        for name, foot, top in (("up", 0, 4), ("down", 12, 8)):
            features.append(line("stair", (foot, 0), (top, 0), name=name, from_level=0, to_level=1, width=2, rise=2.3))
        shares.append(np.mean([len(crossed_s(result, "up")) / 30 for result in bench.run(Scene(features, crowd(30)))]))
    return shares[0] > 0.8 and shares[1] < 0.2, f"{listed(shares, '.0%')} by the stairs"


@check(
    "RiMEA 15: crowd at a corner",
    "500 people take longer round a corner 20 m wide than along 44 m of straight, and less than along 75.4 m.",
    "The dimensions are from memory of the source.",
)
def crowd_at_a_corner(bench: Bench) -> Finding:
    standing = box("zone", 0, 0, 8, 20, name="start")
    bend = [box("floor", 0, 0, 54, 20), box("floor", 34, 0, 54, 30), open_end((34, 30), (54, 30), "out")]
    plans = corridor(44, 20), bend, corridor(75.4, 20)
    times_s = [bench.egress_s(Scene([*plan, standing], crowd(500, "start", speed=1.34)), 3) for plan in plans]
    return rises(times_s), f"{listed(times_s)} s"


@check(
    "IMO 8: counterflow", "The last of 100 people reaches the far room later against 10, 50 and 100 than against fewer."
)
def counterflow(bench: Bench) -> Finding:
    features = [box("floor", 0, 0, 10, 10), box("floor", 9, 4, 21, 6), box("floor", 20, 0, 30, 10)]
    features += [box("zone", 0, 0, 4, 10, name="west"), box("zone", 26, 0, 30, 10, name="east")]
    features += [open_end((x, 0), (x, 10), name) for x, name in ((0, "to west"), (30, "to east"))]
    features.append(line("count_line", (19.9, 6), (19.9, 4), name="arrival"))
    times_s = []
    for oncoming in (0, 10, 50, 100):
        crowds = crowd(100, "west", to="to east")["crowd"] + crowd(oncoming, "east", to="to west")["crowd"]
        results = bench.run(Scene(features, {"crowd": crowds}), 10)
        times_s.append(np.mean([result.crossings.query("direction == 1")["t"].max() for result in results]))
    return rises(times_s), f"{listed(times_s)} s"


@check(
    "NIST 2.10: a slow person",
    "In a passage 1 m wide, 24 people at 1.25 m/s take at least 2% longer if the one in front walks at 0.8 m/s.",
    "The slow person is no larger than the others, and the passage is level.",
)
def slow_person(bench: Bench) -> Finding:
    features = [box("floor", -5, -2, 0, 3), box("zone", -5, -2, -1, 3, name="start"), *corridor(30, 1)]
    times_s = []
    for speed_mps in (1.25, 0.8):
        crowds = [{"at": [[0.5, 0.5]], "speed": speed_mps}, *crowd(24, "start", speed=1.25)["crowd"]]
        results = bench.run(Scene(features, {"crowd": crowds}), 10)
        times_s.append(np.mean([result.journeys["t_out"][1:].mean() for result in results]))
    return rises(times_s, 0.02), f"a mean of {listed(times_s, '.1f')} s"
