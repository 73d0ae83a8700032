"""The compiled kernels. docs/engine.md follows one recall through them.

Kernels never allocate. Each value that they are passed carries its own scratch arrays, and so serves one
thread at a time.
"""
