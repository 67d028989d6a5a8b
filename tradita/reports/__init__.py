"""Reports of runs, fits and replications: their sentences, their tables and their page."""
