"""What the compiled code stands on: flat arrays, random streams, scratch space and threads.

Throughout the kernels, `i` numbers an input, `c` a constraint and `row` an agent. `agent` is that
row's record of traits, and `stream` is the random stream to draw from.
"""
