"""What kernels are built with: compiling and caching, vectors, and elementary functions.

Nothing here knows about Hopfield networks.
"""
