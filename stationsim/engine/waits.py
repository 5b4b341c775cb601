"""Each person's own record: the time lost in queues on the way to each portal, and when they left a platform."""

import taichi as ti

from stationsim.engine.maths import clamp, dot
from stationsim.engine.memory import View
from stationsim.engine.state import ROUND_MS
from stationsim.station.rows import NONE
from stationsim.station.tables import BREAK_MS, LEAST_WAIT_S

# Of the free speed. A crowd has this speed just short of a walkway's capacity, so only something ahead makes it slower.
_WALKING = 0.6


@ti.func
def queueing_share(world: View, person: View) -> float:
    """Of somebody's time: 0 while they walk, and 1 while they stand."""
    return clamp(1 - dot(person.velocity, person.heading) / (_WALKING * person.pace * person.free_mps), 0, 1)


@ti.func
def note_queueing(world: View, body: View, lost_s: float):
    """A way may have several spells of queueing. The end of the longest is the head of the queue that mattered."""
    wait, now_ms = world.waits[body.person], world.clock.now_ms
    if wait.lost_s == 0 or now_ms - wait.last_ms > BREAK_MS:
        wait.spell_s, wait.spell_ms = 0.0, now_ms - ROUND_MS
    wait.lost_s += lost_s
    wait.spell_s += lost_s
    wait.last_ms, wait.passage, wait.to_go_m = now_ms, world.people[body.person].passage, body.to_go_m
    if wait.spell_s > wait.longest_s:
        wait.longest_s, wait.start_ms, wait.end_ms = wait.spell_s, wait.spell_ms, now_ms
        wait.head, wait.level = body.position, body.level


@ti.func
def end_wait(world: View, number: int):
    """As somebody passes the portal that they were bound for."""
    wait = world.waits[number]
    if wait.lost_s >= LEAST_WAIT_S:
        wait.person, wait.passage, wait.passed_ms = number, world.people[number].passage, world.clock.end_ms
        row = ti.atomic_add(world.clock.logged_waits, 1)
        if row < world.ended_waits.count:  # the host sees from `logged_waits` if rows were lost
            world.ended_waits[row].copy(wait)
    wait.lost_s, wait.longest_s = 0.0, 0.0


@ti.func
def note_platform(world: View, number: int, platform: int):
    person, mind, clock = world.people[number], world.minds[number], world.clock
    if platform != person.platform:
        if person.platform != NONE and mind.off_platform_ms == NONE:
            mind.off_platform_ms = clock.now_ms
        person.platform = platform
    if clock.evacuating and platform != NONE and person.safe_ms == NONE:
        state = world.platform_states[platform]
        if mind.evacuated_from != platform:
            mind.evacuated_from = platform
            state.load += 1
        needs_help = person.needs_step_free & (person.passage == NONE) & person.waiting
        if state.clear_ms <= clock.now_ms and not needs_help:
            ti.atomic_max(state.clear_ms, clock.now_ms + ROUND_MS)
