"""Whether a learner has converged: the criterion, and the two tests that it chooses between."""
