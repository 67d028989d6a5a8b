"""Many speakers: the graph, rounds, generations, measures and the Mesa model."""
