"""Networks of real-valued patterns: the continuous Hopfield network of Ramsauer et al. (2020).

Patterns are float32. Every number that decides a result is computed in float64, in an order that is the same
on every CPU and in every batch.
"""
