"""The kernels that measure agents' speech. None draws on a stream that a run uses."""

import numpy as np

from tradita.agents.arrays import CORPUS, People, Work
from tradita.agents.exact import can_be_exact
from tradita.agents.jit import inline, kernel, refer, routine, signed
from tradita.agents.kinds import ERRORS, UNJUDGED
from tradita.agents.speech import blank, sample_speaker
from tradita.agents.streams import subkey
from tradita.agents.tableaux import Tableaux
from tradita.environment.mixtures import (
    Yardstick,
    all_exact,
    divergence,
    inputs_of,
    sample_mixture,
    sampling_floor,
)

MEASURES = np.dtype(
    [
        ("row", "i8"),
        ("key", "u8"),
        ("common_key", "u8"),  # for the samples that her whole replicate shares
        ("teacher", "?"),
        ("exact", "?"),
        ("error_rate", "f8"),
        ("jsd", "f8"),
        ("jsd_competence", "f8"),
        ("jsd_founders", "f8"),
    ],
    align=True,
)
_OWN, _TEACHERS, _GRAMMARS, _ALL_TEACHERS, _ALL_GRAMMARS, _FOUNDERS = range(6)


@inline
def _overlap(a: np.ndarray, b: np.ndarray, n: int) -> float:
    total = 0.0
    for form in range(len(a)):
        total += min(a[form], b[form])
    return total / n


@routine
def _sample(
    t: Tableaux, people: People, yardstick: Yardstick, mixture: int, i: int, slot: int,
    key: np.uint64, work: Work,
) -> None:  # fmt: skip
    counts, stream = blank(t, i, slot, work), work.streams[0]
    stream.state = subkey(subkey(key, i), slot)
    sample_mixture(t, people, yardstick, mixture, i, yardstick.exact, counts, work, stream)


@kernel
def measure(
    tableaux: Tableaux, spoken: People, competent: People, measuring: Yardstick,
    errorful: bool, founding: bool, results: np.ndarray, agreement: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    """Add up each agent's measures over her inputs, and note her agreement on each.

    Unless teachers are `errorful`, their speech is what their grammars say; and while they are
    the `founding` ones, it is the founders' speech. Either saves a sample.
    """
    t, people, grammars, work = refer(tableaux), refer(spoken), refer(competent), refer(scratch)
    y, n, stream, start = refer(measuring), measuring.sample, scratch.streams[1], 0
    while start < len(results):
        replicate, end = y.replicate[results[start].row], start
        while end < len(results) and y.replicate[results[end].row] == replicate:
            end += 1
        common, key = y.first_common + replicate, results[start].common_key
        for slot in inputs_of(y, replicate):
            i, weight = signed(slot.item), slot.weight
            _sample(t, people, y, common, i, _ALL_TEACHERS, key, work)
            if errorful:
                _sample(t, grammars, y, common, i, _ALL_GRAMMARS, key, work)
            if not founding:
                _sample(t, people, y, y.first_founders + replicate, i, _FOUNDERS, key, work)

            for k in range(start, end):
                result, own = results[k], blank(t, i, _OWN, work)
                row, mixture = result.row, y.own_mixture[result.row]
                stream.state = subkey(result.key, i)
                errors = sample_speaker(t, people, row, i, n, y.exact, ERRORS, own, work, stream)
                heard, meant = _ALL_TEACHERS, _ALL_GRAMMARS if errorful else _ALL_TEACHERS
                if mixture != common:
                    heard = meant = _TEACHERS
                    _sample(t, people, y, mixture, i, heard, result.key, work)
                if result.teacher and people.traits[row].production != CORPUS:
                    meant, hers = _GRAMMARS, blank(t, i, _GRAMMARS, work)
                    sample_speaker(t, grammars, row, i, n, y.exact, UNJUDGED, hers, work, stream)
                elif errorful and mixture != common:
                    meant = _GRAMMARS
                    _sample(t, grammars, y, mixture, i, meant, result.key, work)
                founders = _ALL_TEACHERS if founding else _FOUNDERS
                result.error_rate += weight * errors / n
                result.jsd += weight * divergence(own, work.counts[heard], n)
                result.jsd_competence += weight * divergence(own, work.counts[meant], n)
                result.jsd_founders += weight * divergence(own, work.counts[founders], n)
                agreement[k, i] = _overlap(own, work.counts[heard], n)
                if work.halt[0]:
                    return

        common_exact = y.exact and all_exact(people, y.mixtures, common)
        for result in results[start:end]:
            mixture = y.own_mixture[result.row]
            if y.exact and can_be_exact(people, result.row):
                result.exact = (
                    common_exact if mixture == common else all_exact(people, y.mixtures, mixture)
                )
        start = end


@kernel
def measure_floors(
    tableaux: Tableaux, spoken: People, measuring: Yardstick, rows: np.ndarray, keys: np.ndarray,
    out: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    t, people, y, work = refer(tableaux), refer(spoken), refer(measuring), refer(scratch)
    for k in range(len(rows)):
        work.streams[0].state = keys[k]
        mixture, replicate = y.own_mixture[rows[k]], y.replicate[rows[k]]
        out[k] = sampling_floor(t, people, y, mixture, replicate, work, work.streams[0])
