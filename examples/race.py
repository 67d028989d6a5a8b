"""A new update rule and a new kind of child, raced against Magri's rule on Bíró's task."""

import numpy as np

import tradita
from tradita.scenarios import biro


def swap_the_top(update: tradita.Update) -> None:
    """Raise the highest constraint that prefers the winner; lower the highest that does not."""
    preference = np.sign(update.loser - update.winner)
    for side in 1, -1:
        if (preference == side).any():
            highest = np.where(preference == side, update.values, -np.inf).argmax()
            update.ranks[highest] += side * update.plasticity[highest]


class Sceptic(tradita.Child):
    """A child who learns from a form only on hearing it twice in a row."""

    last = None

    def hear(self, input: str, form: str) -> bool:
        repeated, self.last = form == self.last, form
        return repeated and super().hear(input, form)


if __name__ == "__main__":
    speech = {"teachers.annealing.t_step": 1, "children.annealing.t_step": 1}
    conditions = [
        {"name": "Magri", "children.rule": "magri-2009"},
        {"name": "swap the top", "children.rule": swap_the_top},
        {"name": "sceptic", "children.rule": "magri-2009", "children.agent": Sceptic},
    ]
    results = tradita.run(
        biro.task(runs=100, max_updates=1000).set(speech | {"conditions": conditions})
    )
    times = results.table(
        "summary", "condition", "median", "censored", measure="updates_to_converge"
    )
    print(times.to_string(index=False))
    print(results.comparisons[["a", "b", "b_lower", "b_higher", "p_holm"]].to_string(index=False))
