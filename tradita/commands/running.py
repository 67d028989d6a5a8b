"""What `tradita run` prints of its results."""

from tradita import terminal
from tradita.reports import listings
from tradita.reports.answers import answers_in_words
from tradita.reports.findings import extent, findings
from tradita.scenarios.analysis.learners import Learners

_MOST_COMPARISONS = 12


def print_results(learners: Learners) -> None:
    chains = listings.typology_listings(results := learners.results)
    print(extent(results), *findings(learners), sep="\n")
    shown = chains[:2] + (listings.fit_listings(results) if results.report.figure == "fit" else [])
    if len(results.outcomes) > 1 and not answers_in_words(results):
        shown += [] if chains else [listings.outcome_listing(results)]
        if results.manifest.replicates > 1 and 0 < len(results.comparisons) <= _MOST_COMPARISONS:
            shown.append(listings.comparison_listing(learners))
    for listing in shown:
        if len(listing.table):
            terminal.show(listing)
