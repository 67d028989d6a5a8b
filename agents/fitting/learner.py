"""The `likelihood` learner, who remembers every form and takes the likeliest grammar for them."""

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import ANNEALING
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.methods.choice import improve
from tradita.agents.fitting.model import Model
from tradita.agents.fitting.settings import FitSettings
from tradita.agents.grammar import kind_of_grammar
from tradita.agents.population import Population
from tradita.language.support.errors import at


def refit(population: Population, rows: np.ndarray, settings: FitSettings) -> None:
    """These learners assume that others speak as they do themselves, and may slip."""
    models: dict[str, Model] = {}
    for row in rows.tolist():
        traits, ranks = population.traits[row], population.ranks[row]
        kind, group = kind_of_grammar(traits), population.groups[traits["production_group"]]
        schedule = group.settings.annealing if traits["production"] == ANNEALING else None
        kind["errors"] = group.settings.errors
        slips = traits["slip"] > 0 and not settings.given("slip")
        assumed = settings.model_copy(update={"slip": float(traits["slip"])}) if slips else settings
        if (key := repr((kind, schedule, assumed.slip))) not in models:
            with at("rule = 'likelihood'"):
                models[key] = Model(
                    population.language, kind, [schedule], assumed, population.threads
                )
        counts = Counts(population.language, population.heard_forms[[row]])
        seed = int(streams.key(population.keys[row], streams.PRODUCTION, population.heard[row])[0])
        fitted = improve(models[key], counts, ranks.copy(), seed)
        population.updates[row] += not np.array_equal(fitted, ranks)
        ranks[:] = fitted
