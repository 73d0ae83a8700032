"""Redis plumbing: connections, scripts and the names of the keys."""
