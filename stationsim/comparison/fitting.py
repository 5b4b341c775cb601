"""Least squares for a noisy simulator: a trust-region Gauss-Newton method whose slopes come from regression.

A finite difference of two random runs is mostly noise. So each round runs a cloud of candidates round the present
point, regresses every residual on the parameters, and lets SciPy find the best step that the regression supports.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import lsq_linear
from scipy.stats import qmc

from stationsim.station.rows import Floats

_LAST_SPREAD = 0.4  # of the first
_REACH = 2.5  # a step is at most this many spreads long
_FORGETTING = 0.6  # a round's weight beside the next one's
_SQUARED_UP_TO = 0.1  # larger residuals count by their size, as they do in the score


def search(
    residuals_of: Callable[[Floats], Floats],
    allowed: Callable[[Floats], bool],
    start: Floats,
    *,
    rounds: int,
    candidates: int,
    spread: float,
    seed: int,
) -> Iterator[tuple[Floats, float]]:
    """After each round, the new point in the unit cube and the mean absolute residual of the round's cloud."""
    point, sampler = start, qmc.LatinHypercube(len(start), seed=seed)
    points: list[Floats] = []
    residuals: list[Floats] = []
    for width in np.geomspace(spread, _LAST_SPREAD * spread, rounds):
        cloud = point + width * np.sqrt(3) * (2 * sampler.random(candidates) - 1)
        points.append(np.array([_drawn_back(point, 1 - np.abs(1 - np.abs(each)), allowed) for each in cloud]))
        residuals.append(residuals_of(points[-1]))
        weights = np.repeat(_FORGETTING ** np.arange(len(points))[::-1], candidates)
        here, slopes = _regress((np.concatenate(points) - point) / width, np.concatenate(residuals), weights)
        step = _best_step(here, slopes, -point / width, (1 - point) / width)
        point = _drawn_back(point, (point + width * step).clip(0, 1), allowed)
        yield point, float(np.abs(residuals[-1]).mean())


def _drawn_back(inside: Floats, point: Floats, allowed: Callable[[Floats], bool]) -> Floats:
    """Bounds cannot express every rule, such as a mean within its range."""
    return next(
        (each for share in (1, 0.7, 0.4, 0.2, 0.1) if allowed(each := inside + share * (point - inside))), inside
    )


def _regress(offsets: Floats, residuals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The residuals at no offset, and their slopes. A ridge holds at 0 the slopes that too few samples leave open."""
    design = np.column_stack([np.ones(len(offsets)), offsets])
    ridge = np.diag([0] + [2.0] * offsets.shape[1])
    coefficients = np.linalg.solve((design.T * weights) @ design + ridge, (design.T * weights) @ residuals)
    return coefficients[0], coefficients[1:].T


def _best_step(here: Floats, slopes: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Levenberg and Marquardt's, with the least damping that keeps it within reach."""
    weights = (1 + (here / _SQUARED_UP_TO) ** 2) ** -0.25
    slopes, wanted = weights[:, None] * slopes, np.append(-weights * here, np.zeros(len(lowest)))
    for damping in (np.linalg.norm(slopes) / np.sqrt(len(lowest)) + 1e-9) * np.geomspace(0.2, 30, 16):
        step: Floats = lsq_linear(
            np.vstack([slopes, damping * np.eye(len(lowest))]), wanted, (lowest, highest), "bvls"
        ).x
        if np.linalg.norm(step) <= _REACH:
            break
    return step
