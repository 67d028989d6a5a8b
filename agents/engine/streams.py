"""Random streams: SplitMix64, with one 64-bit word of state, keyed by whatever it belongs to."""

import math
from typing import Any

import numpy as np

from tradita.agents.engine.jit import Record, inline, routine, signed

STREAM = np.dtype([("state", "u8")])

# What a stream is for. Each agent holds the first four; the others are keyed when needed.
# ASKED serves a user's own calls of `speak`, which must not alter the run.
INPUT, HEARING, PRODUCTION, ASKED = range(4)
FIRST_GRAMMAR, MEASURING, FLOOR, FORMS, CONVERGENCE, ESTIMATES, SUCCESSION, NETWORK = range(4, 12)
REDRAWING = 12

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


def fractions(parent: Any, *parts: Any) -> np.ndarray:
    """Give a number in [0, 1) for each key that `key` derives."""
    return (key(parent, *parts) >> 11) * 2.0**-53


@inline
def fraction(word: Any) -> Any:
    """Turn 64 random bits into a number in [0, 1)."""
    return signed(word >> np.uint64(11)) * 2.0**-53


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


def _ziggurat(tail: float, area: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut the bell curve into 256 layers of equal area (Marsaglia and Tsang's method)."""
    edges = [area / math.exp(-(tail**2) / 2), tail]
    while len(edges) < 256:
        edges.append(math.sqrt(-2 * math.log(math.exp(-(edges[-1] ** 2) / 2) + area / edges[-1])))
    x = np.array([*edges, 0.0])
    return x, np.exp(-x * x / 2)


_NORMAL_TAIL = 3.6541528853610088
_NORMAL_X, _NORMAL_Y = _ziggurat(_NORMAL_TAIL, 0.004928673233974655)
LARGEST_NORMAL, LARGEST_EXPONENTIAL = 12.5, 23.0  # no draw from 64 bits can be larger


@inline
def normal(stream: Record) -> float:
    while True:
        word = bits(stream)
        layer = word & np.uint64(255)
        x = (signed(word) >> 11) * 2.0**-52 * _NORMAL_X[layer]
        if abs(x) < _NORMAL_X[layer + np.uint64(1)]:
            return x
        x = _normal_edge(x, signed(layer), stream)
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


_ROOT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))


@inline
def _minus_log(u: Any) -> Any:
    """-ln u in single precision, by arithmetic alone, so that a loop takes eight at a time."""
    pattern = np.float32(u).view(np.int32)
    power = np.int32(np.int32(pattern - _ROOT_HALF) >> 23)
    near_one, one = np.int32(pattern - (power << 23)).view(np.float32), np.float32(1)
    z = (near_one - one) / (near_one + one)
    series = np.float32(2 / 7) + z * z * np.float32(2 / 9)
    series = np.float32(2) + z * z * (
        np.float32(2 / 3) + z * z * (np.float32(2 / 5) + z * z * series)
    )
    return -(np.float32(power) * np.float32(math.log(2)) + z * series)


@routine
def draw_proposals(n: int, words: np.ndarray, exponentials: np.ndarray, stream: Record) -> None:
    """Draw n words of 32 bits, and n numbers from Exp(1)."""
    state = stream.state
    for k in range(n):
        state += _GAMMA
        word = _mix(state)
        words[k] = word >> np.uint64(32)
        exponentials[k] = np.float32(np.int32(word & np.uint64(2**31 - 1)))
    stream.state = state
    for k in range(n):
        exponentials[k] = _minus_log((exponentials[k] + np.float32(0.5)) * np.float32(2.0**-31))


@inline
def _series(square: Any, power: int) -> Any:
    """Sum the Taylor series of cos x (power 0) or of sin x / x (power 1), up to a right angle."""
    total = np.float32(1)
    for term in range(6, 0, -1):
        factor = np.float32(1 / ((2 * term + power) * (2 * term + power - 1)))
        total = np.float32(1) - square * factor * total
    return total


@routine
def draw_normals(
    n: int, words: np.ndarray, exponentials: np.ndarray, out: np.ndarray, stream: Record
) -> None:
    """Draw n or n + 1 normal numbers by Box and Muller's method, which takes eight at a time."""
    pairs = (n + 1) // 2
    draw_proposals(pairs, words, exponentials, stream)
    others = out[pairs:]
    for k in range(pairs):
        half_angle = np.float32(np.int32(words[k])) * np.float32(math.pi / 2**32)
        square, radius = half_angle * half_angle, np.sqrt(np.float32(2) * exponentials[k])
        cos, sin = _series(square, 0), half_angle * _series(square, 1)
        out[k], others[k] = radius * (cos * cos - sin * sin), radius * np.float32(2) * sin * cos
