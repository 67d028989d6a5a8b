"""Random streams: SplitMix64, with one 64-bit word of state, keyed by whatever it belongs to."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tradita.agents.jit import Record, inline, routine

STREAM = np.dtype([("state", "u8")])

# What a stream is for. Each agent holds the first four; the others are keyed when needed.
INPUT, HEARING, PRODUCTION, ASKED = range(4)
FIRST_GRAMMAR, MEASURING, FLOOR, FORMS, CONVERGENCE, ACQUISITION, SUCCESSION, NETWORK = range(4, 12)

_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inline
def _mix(z: Any) -> Any:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def subkey(parent: Any, part: Any) -> Any:
    return _mix(parent ^ _mix(np.uint64(part) + _GAMMA))


def key(parent: Any, *parts: Any) -> np.ndarray:
    """Derive keys from a seed or a key. Arrays broadcast."""
    keys = np.array(parent, dtype=np.uint64, ndmin=1)
    for part in parts:
        keys = subkey(keys, np.array(part, dtype=np.uint64, ndmin=1))
    return keys


@inline
def fraction(word: Any) -> Any:
    """Turn 64 random bits into a number in [0, 1)."""
    return np.int64(word >> np.uint64(11)) * 2.0**-53


@inline
def bits(stream: Record) -> Any:
    stream.state += _GAMMA
    return _mix(stream.state)


@inline
def uniform(stream: Record) -> float:
    return fraction(bits(stream))


@inline
def below(n: int, stream: Record) -> int:
    return int(uniform(stream) * n)


def _ziggurat(
    density: Callable[[float], float], inverse: Callable[[float], float], tail: float, area: float
) -> tuple[np.ndarray, np.ndarray]:
    """Cut a density into 256 layers of equal area (Marsaglia and Tsang's method)."""
    edges = [area / density(tail), tail]
    while len(edges) < 256:
        edges.append(inverse(density(edges[-1]) + area / edges[-1]))
    edges.append(0.0)
    return np.array(edges), np.array([density(edge) for edge in edges])


_NORMAL_TAIL, _EXPONENTIAL_TAIL = 3.6541528853610088, 7.69711747013105
_NORMAL_X, _NORMAL_Y = _ziggurat(
    lambda x: math.exp(-x * x / 2),
    lambda y: math.sqrt(-2 * math.log(y)),
    _NORMAL_TAIL,
    0.004928673233974655,
)
_EXPONENTIAL_X, _EXPONENTIAL_Y = _ziggurat(
    lambda x: math.exp(-x), lambda y: -math.log(y), _EXPONENTIAL_TAIL, 0.003949659822581557
)
# With 53-bit uniforms, no draw can be larger than these.
LARGEST_NORMAL, LARGEST_EXPONENTIAL = 12.5, 45.0


@inline
def normal(stream: Record) -> float:
    while True:
        word = bits(stream)
        layer = word & np.uint64(255)
        x = (np.int64(word) >> 11) * 2.0**-52 * _NORMAL_X[layer]
        if abs(x) < _NORMAL_X[layer + np.uint64(1)]:
            return x
        x = _normal_edge(x, np.int64(layer), stream)
        if not math.isnan(x):
            return x


@routine
def _normal_edge(x: float, layer: Any, stream: Record) -> float:
    if layer > 0:
        y = _NORMAL_Y[layer] + uniform(stream) * (_NORMAL_Y[layer + 1] - _NORMAL_Y[layer])
        return x if y < math.exp(-x * x / 2) else math.nan
    while True:
        beyond = -math.log(1 - uniform(stream)) / _NORMAL_TAIL
        if -2 * math.log(1 - uniform(stream)) > beyond * beyond:
            return math.copysign(_NORMAL_TAIL + beyond, x)


@inline
def exponential(word: Any, stream: Record) -> float:
    """Draw from Exp(1) with the low half of a word, which leaves the high half to the caller."""
    layer = word & np.uint64(255)
    x = (np.int64((word >> np.uint64(8)) & np.uint64(0xFFFFFF)) + 0.5) * 2.0**-24
    x *= _EXPONENTIAL_X[layer]
    if x < _EXPONENTIAL_X[layer + np.uint64(1)]:
        return x
    return _exponential_edge(x, np.int64(layer), stream)


@routine
def _exponential_edge(x: float, layer: Any, stream: Record) -> float:
    if layer == 0:
        return _EXPONENTIAL_TAIL - math.log(1 - uniform(stream))
    low, high = _EXPONENTIAL_Y[layer], _EXPONENTIAL_Y[layer + 1]
    if low + uniform(stream) * (high - low) < math.exp(-x):
        return x
    return -math.log(1 - uniform(stream))
