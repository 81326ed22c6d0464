"""L-BFGS in single precision. With a million weights, SciPy's spends most of its time on bounds that we lack."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

_MEMORY = 5
_MOST_HALVINGS = 20


def minimum(loss: Callable[[Vector], tuple[float, Vector]], size: int, steps: int) -> Vector:
    """Starts at zero. `loss` gives a value and its gradient."""
    point = np.zeros(size, np.float32)
    value, slope = loss(point)
    history: deque[tuple[Vector, Vector]] = deque(maxlen=_MEMORY)
    for _ in range(steps):
        step = _direction(slope, history)
        for _ in range(_MOST_HALVINGS):
            new_value, new_slope = loss(point + step)
            if new_value < value + 1e-4 * float(step @ slope):
                break
            step /= 2
        else:
            break
        if step @ (change := new_slope - slope) > 0:
            history.append((step, change))
        point, value, slope = point + step, new_value, new_slope
    return point


def _direction(slope: Vector, history: deque[tuple[Vector, Vector]]) -> Vector:
    if not history:
        return -slope / np.float32(max(float(np.linalg.norm(slope)), 1.0))
    direction, shares = -slope, []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction -= shares[-1] * change
    step, change = history[-1]
    direction *= step @ change / (change @ change)
    for step, change in history:
        direction += (shares.pop() - change @ direction / (step @ change)) * step
    return direction
