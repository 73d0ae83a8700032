"""The compiled kernels.

`settle` holds the one loop that runs a network until it is stable, oscillating or out of iterations. It
drives a `discrete`, `graded` or `pairs` network, whose neurons sit in a `layer` and get their fields from
`full`, `factored` or `dense` weights. Kernels never allocate: each of these values carries its own scratch
arrays, and so serves one thread at a time.
"""
