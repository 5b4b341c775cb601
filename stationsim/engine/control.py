"""The control room: between rounds, it carries out the scenario's events and reacts to each world's crowd."""

import math
from collections import deque
from typing import Any

import numpy as np

from stationsim.engine.memory import Memory
from stationsim.engine.response import Response
from stationsim.engine.state import NEVER, ROUND_MS, ROUND_S
from stationsim.engine.state import Post as PostRow
from stationsim.engine.ways import load_ways
from stationsim.station.guides import Post
from stationsim.station.rows import Index, Ints, Table, starts
from stationsim.station.schedule import Schedule
from stationsim.station.tables import CLOSED_FOR_GOOD, CLOSED_FOR_NOW, HELD, PLATFORM_EDGE

WATCH_MS = 1000

Action = dict[str, Any]  # a row of a result's `actions`


class ControlRoom:
    def __init__(self, schedule: Schedule, memory: Memory) -> None:
        self.schedule, self._memory, self._operation = schedule, memory, schedule.operation
        self.actions: list[list[Action]] = [[] for _ in range(memory.worlds)]
        self.responses = [
            Response(schedule, actions) for actions in self.actions if schedule.scenario.automatic_response
        ]
        self._is_held = np.zeros((memory.worlds, len(schedule.holds)), bool)
        self._passed = [deque[Ints](maxlen=1 + 1000 * hold.walk_s // WATCH_MS) for hold in schedule.holds]
        self._closed_zones: set[str] = set()
        self._next_step_s = 0.0

    def is_evacuating(self, now_s: float) -> bool:
        return self.schedule.alarm_s is not None and now_s >= self.schedule.alarm_s

    def posts_of(self, world: int) -> list[Post]:
        """A world's guides, in the order in which its people number them."""
        return self.schedule.posts + (self.responses[world].posts if self.responses else [])

    def act(self, now_ms: int) -> None:
        now_s = now_ms / 1000
        is_step = now_s >= self._next_step_s
        if is_step:
            self._next_step_s = self._operation.next_step_s(now_s)
            self._change_station(now_s)
            self._memory.update_all("clock", replan=1)
        is_watch = bool(now_ms % WATCH_MS == 0 and (self.responses or self.schedule.holds))
        if (is_watch and self._watch(now_s)) or is_step:
            self._give_orders(now_s)

    def next_act_ms(self, now_ms: int) -> int:
        """The start of the next round before which there is anything to do."""
        times_s = [self._next_step_s, NEVER / 1000]
        times_s += [warm_up_s] if now_ms < 1000 * (warm_up_s := self.schedule.scenario.warm_up_s) else []
        times_s += [(now_ms // WATCH_MS + 1) * WATCH_MS / 1000] if self.responses or self.schedule.holds else []
        return max(math.ceil(min(times_s) / ROUND_S), now_ms // ROUND_MS + 1) * ROUND_MS

    def _change_station(self, now_s: float) -> None:
        """The tables that all worlds share."""
        memory, operation, station = self._memory, self._operation, self.schedule.station
        for table, columns in operation.changed_columns(operation.setting_at(now_s)).items():
            memory.update(table, 0, **columns)
        if (zones := operation.closed_zones_at(now_s)) != self._closed_zones:
            barred, first_cells = operation.barred_cells(zones), station.tables["spaces"]["first_cell"]
            changed = np.logical_or.reduceat(barred != memory.read("barred")["index"], first_cells)
            memory.write("barred", Index.table(len(barred), index=barred))
            reopens = np.logical_or.reduceat(operation.barred_cells(operation.reopening(zones, now_s)), first_cells)
            closure = np.logical_or.reduceat(barred, first_cells) * np.where(reopens, CLOSED_FOR_NOW, CLOSED_FOR_GOOD)
            memory.update_all("space_states", closure=closure)
            load_ways(memory, self.schedule, np.flatnonzero(changed), barred)
            self._closed_zones = zones
            self._use_other_doors(operation.setting_at(now_s).lets_in)

    def _use_other_doors(self, lets_in: np.ndarray) -> None:
        """Riders walk through their train to the doors that are outside any closed zone."""
        tables, memory = self.schedule.station.tables, self._memory
        sources, arrivals = memory.read_all("sources"), memory.read_all("arrivals")
        for edge in tables["features"][tables["features"]["kind"] == PLATFORM_EDGE]:
            doors = slice(edge["first_meter"], edge["end_meter"])
            lines, usable = tables["meters"]["source"][doors], np.flatnonzero(lets_in[doors])
            for world in range(memory.worlds * (0 < len(usable) < len(lines))):
                own, people = sources[world][lines], arrivals[world]["index"]
                riders = np.concatenate([people[first:end] for first, end in own.tolist()])
                door = usable[
                    np.abs(np.repeat(np.arange(len(own)), own["end"] - own["next"])[:, None] - usable).argmin(1)
                ]
                bounds = own["end"][-1] - len(riders) + starts(np.bincount(door, minlength=len(own)))
                people[bounds[0] : bounds[-1]] = riders[np.lexsort((riders, door))]
                sources[world]["next"][lines], sources[world]["end"][lines] = bounds[:-1], bounds[1:]
        memory.write_all("sources", sources)
        memory.write_all("arrivals", arrivals)

    def _watch(self, now_s: float) -> bool:
        """Whether any world needs new orders."""
        states, patches = self._memory.read_all("patch_states"), self.schedule.station.tables["patches"]
        was_held = self._is_held.copy()
        for number, hold in enumerate(self.schedule.holds):
            people = states["density"][:, hold.patches] * patches["weighted_m2"][hold.patches]
            density = (people.sum(axis=1, dtype=float) + self._on_their_way(number)) / patches["floor_m2"][
                hold.patches
            ].sum()
            is_held = np.where(was_held[:, number], density >= hold.control.below, density > hold.control.above)
            self._is_held[:, number] = is_held & (not self.is_evacuating(now_s))
            for world in np.flatnonzero(self._is_held[:, number] != was_held[:, number]):
                action = {"t": now_s, "cause": "crowd control", "density": round(float(density[world]), 2)}
                action["action"] = "hold" if self._is_held[world, number] else "end hold"
                self.actions[world] += [action | {"feature": name} for name in hold.control.hold]
        responded = [
            response.watch(now_s, own["recent_density"], self.is_evacuating(now_s))
            for response, own in zip(self.responses, states, strict=False)
        ]
        return any(responded) or bool((self._is_held != was_held).any())

    def _on_their_way(self, number: int) -> Ints:
        """Those lately let through count already, or each release would let the whole backlog in."""
        hold, passed = self.schedule.holds[number], self._passed[number]
        sources = self.schedule.station.tables["meters"]["source"][hold.meters]
        came_in = self._memory.read_all("sources")["next"][:, sources].sum(axis=1)
        passed.append(came_in + self._memory.read_all("passage_states")["passed"][:, hold.passages].sum(axis=1))
        lately: Ints = passed[-1] - passed[0]
        return lately

    def _give_orders(self, now_s: float) -> None:
        memory, operation, setting = self._memory, self._operation, self._operation.setting_at(now_s)
        closure = np.tile(operation.closures_at(now_s), (memory.worlds, 1))
        lets_in = np.tile(setting.lets_in, (memory.worlds, 1))
        haste = np.tile(operation.haste(setting), (memory.worlds, 1))
        for hold, is_held in zip(self.schedule.holds, self._is_held.T, strict=True):
            closure = np.maximum(closure, HELD * np.outer(is_held, hold.passages))
            lets_in &= ~np.outer(is_held, hold.meters)
        for world, response in enumerate(self.responses):
            haste[world, response.widened] = self.schedule.station.released_haste[response.widened]
        has_changed = (memory.read_all("passage_states")["closure"] != closure).any(axis=1)
        memory.update_all("passage_states", closure=closure)
        memory.update_all("meter_states", lets_in=lets_in)
        memory.update_all("feature_states", haste=haste)
        for world in range(memory.worlds * bool(memory.lengths["posts"])):
            memory.write("posts", self._posts(world, now_s, setting.closed_names), world)
        # One world's orders must not make another think again, or a seed would depend on its company.
        replan = memory.read_all("clock")["replan"] | has_changed[:, None]
        memory.update_all("clock", replan=replan, evacuating=self.is_evacuating(now_s))

    def _posts(self, world: int, now_s: float, withdrawn: set[str]) -> Table:
        """Each patch has the nearest guide in sight."""
        table = PostRow.table(self._memory.lengths["posts"], attraction=self.schedule.attraction_of_patch)
        nearest_m = np.full(len(table), np.inf)
        for number, post in enumerate(self.posts_of(world)):
            if post.from_s <= now_s and post.name not in withdrawn:
                is_nearer = post.distance_m < nearest_m[post.patches]
                patches = post.patches[is_nearer]
                nearest_m[patches] = post.distance_m[is_nearer]
                table["guide"][patches], table["goal"][patches], table["comply"][patches] = (
                    number,
                    post.goal,
                    post.comply,
                )
        if self.responses:
            table["jostle"] = self.responses[world].jostled * self.schedule.station.model.emergency.jostle
        return table
