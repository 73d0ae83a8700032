"""One module for each kind of task. Each says how a call is checked, costed, cut into tasks and merged.

The worker has a module of the same name, which runs one such task.
"""
