"""Runs Redis, a server and workers as child processes."""
