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
