"""From a scenario to its results: jobs, where they run, and what the user is told."""
