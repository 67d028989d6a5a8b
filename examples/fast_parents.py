"""Do fast-speaking parents change a language over 20 generations?

Usage: python fast_parents.py TABLEAUX, where the file has frequencies.
"""

import sys

import tradita

language = {"file": sys.argv[1], "neighbours": "fewest-edits"}
learner = {"count": 5, "plasticity": [1, 0.1]}

# A corpus has no speed, so the founders first learn grammars from it.
school = tradita.Scenario(
    language=language, children=learner, utterances=1000, measure={"every": 0}
)
tradita.run(school, "results/founders")

# A child who grows up speaks as the teacher before did, so every generation's parents are fast.
study = tradita.Scenario(
    question="Do fast-speaking parents change the language?",
    language=language,
    replicates=20,
    generations=20,
    rounds=1,
    utterances=5000,
    teachers={"population": "results/founders"},
    children=learner,
    conditions=[
        {"name": "careful", "teachers.production": "grammatical"},
        {"name": "fast", "teachers.annealing": {"t_step": 3}},
    ],
    measure={"every": 0, "forms": False},
    report={"outcome": "jsd_change", "figure": "drift"},
)
results = tradita.run(study, "results/fast-parents")
tradita.write_report(results, "results/fast-parents")
columns = ["a", "b", "teacher_error_rate_b", "b_minus_a", "test", "p"]
print(results.comparisons[columns].to_string(index=False))
