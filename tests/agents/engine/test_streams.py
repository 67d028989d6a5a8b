"""Random numbers, against their distributions."""

import numpy as np
from scipy import stats

from tests.helpers import assert_drawn_from
from tradita.agents.engine import streams
from tradita.agents.engine.alias_tables import alias_tables, choose
from tradita.agents.engine.jit import kernel


@kernel
def _draws(stream, table, normals, picks, words, exponentials):
    for k in range(len(normals)):
        normals[k], picks[k] = streams.normal(stream[0]), choose(table, 0, stream[0])
    streams.draw_proposals(len(words), words, exponentials, stream[0])


def test_the_random_numbers_have_their_distributions():
    n, weights = 1_000_000, np.array([5, 1, 0.01, 30, 2, 2])
    drawn = [np.zeros(n, dtype) for dtype in (float, int, np.uint32, np.float32)]
    _draws(np.zeros(1, streams.STREAM), alias_tables(1, [0] * 6, range(6), weights), *drawn)
    normals, picks, words, exponentials = drawn
    assert stats.kstest(normals, "norm").pvalue > 1e-4
    assert stats.binomtest((abs(normals) > 3.7).sum(), n, 2 * stats.norm.sf(3.7)).pvalue > 1e-4
    assert stats.kstest(exponentials, "expon").pvalue > 1e-4
    assert stats.kstest(words / 2**32, "uniform").pvalue > 1e-4
    assert_drawn_from(np.bincount(picks) / n, n, weights / weights.sum())


@kernel
def _draw_normals(stream, words, exponentials, out):
    streams.draw_normals(len(out), words, exponentials, out, stream[0])


def test_normal_numbers_drawn_together_are_normal_and_independent():
    n = 1_000_000
    words, exponentials, out = (np.zeros(n, dtype) for dtype in (np.uint32, np.float32, np.float32))
    _draw_normals(np.zeros(1, streams.STREAM), words, exponentials, out)
    one, other = out.astype(float).reshape(2, -1)
    for mixed in one, other, (one + other) / 2**0.5, 0.6 * one - 0.8 * other:
        assert stats.kstest(mixed, "norm").pvalue > 1e-4
    assert stats.binomtest((abs(out) > 3.7).sum(), n, 2 * stats.norm.sf(3.7)).pvalue > 1e-4
    assert np.allclose(one**2 + other**2, 2 * exponentials[: n // 2], rtol=1e-5)
