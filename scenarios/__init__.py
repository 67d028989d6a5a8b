"""Studies: scenario files, the runner, results, statistics and the replications."""
