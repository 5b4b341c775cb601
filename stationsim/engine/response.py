"""The automatic response: what is done in one world wherever the crowd stays too dense."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from stationsim.inputs.features import Guide
from stationsim.station.guides import Post, post_of
from stationsim.station.rows import Floats
from stationsim.station.schedule import Schedule

_EASED = 0.75  # the response at a place ends once it is below this share of the density that set it off


class Response:
    def __init__(self, schedule: Schedule, actions: list[dict[str, Any]]) -> None:
        assert schedule.scenario.automatic_response
        self._schedule, self._rule, self._actions = schedule, schedule.scenario.automatic_response, actions
        self._is_floor = schedule.station.is_on_floor
        self._dense_since_s = np.full(len(self._is_floor), np.inf)
        self._places: list[Post] = []  # where the crowd is still dense
        self._is_covered = np.zeros(len(self._is_floor), bool)
        self.posts: list[Post] = []
        self.widened: list[int] = []  # features

    @property
    def jostled(self) -> np.ndarray:
        return self._is_covered & self._rule.jostle

    def watch(self, now_s: float, density: Floats, is_evacuating: bool) -> bool:
        """Whether anything has changed."""
        is_dense = self._is_floor & (density > self._rule.density)
        self._dense_since_s = np.where(is_dense, np.minimum(self._dense_since_s, now_s), np.inf)
        is_due, logged = now_s - self._dense_since_s >= self._rule.after, len(self._actions)
        places, self._places = self._places, []
        self._is_covered[:] = False
        for place in places:
            if density[place.patches].max() > _EASED * self._rule.density:
                self._cover(place)
            elif self._rule.jostle:
                self._log(now_s, "end jostle", place, density)
        while (is_due & ~self._is_covered).any():
            place = self._place_at(int(np.argmax(density * (is_due & ~self._is_covered))), now_s)
            self._cover(place)
            self._widen(now_s, place, density)
            if self._rule.jostle:
                self._log(now_s, "jostle", place, density)
        for place in self._places if self._rule.guide and is_evacuating else ():
            if not any(place.patches[0] in post.patches for post in self.posts):
                self.posts.append(replace(place, name=f"{place.name} {len(self.posts) + 1}"))
                self._log(now_s, "guide", place, density, self.posts[-1].name)
        return len(self._actions) > logged

    def _place_at(self, patch: int, now_s: float) -> Post:
        """What a guide there would see, with the patch itself first."""
        schedule, station = self._schedule, self._schedule.station
        level = station.spaces[station.tables["patches"]["space"][patch]].level
        guide = Guide.model_construct(
            name="virtual guide", level=level, geometry=shapely.Point(station.patch_places[patch])
        )
        post = post_of(guide, now_s, station, schedule.scenario, schedule.goals)
        return replace(post, patches=np.append(patch, post.patches), distance_m=np.append(0, post.distance_m))

    def _cover(self, place: Post) -> None:
        self._places.append(place)
        self._is_covered[place.patches] = True

    def _widen(self, now_s: float, place: Post, density: Floats) -> None:
        station = self._schedule.station
        for entrance in station.layout.entrances if self._rule.widen else ():
            feature, distance_m = (
                station.names.index(entrance.name),
                entrance.geometry.distance(shapely.Point(place.place)),
            )
            is_near = entrance.level == place.level and distance_m <= station.model.emergency.guide_range_m
            if entrance.spare_width and is_near and feature not in self.widened:
                self.widened.append(feature)
                self._log(now_s, "release", place, density, entrance.name)

    def _log(self, now_s: float, action: str, place: Post, density: Floats, feature: str = "") -> None:
        x, y = (place.place + self._schedule.station.layout.frame.offset).round(1)
        where = {"level": place.level, "x": x, "y": y, "density": round(float(density[place.patches].max()), 2)}
        self._actions.append({"t": now_s, "cause": "automatic response", "action": action, "feature": feature} | where)
