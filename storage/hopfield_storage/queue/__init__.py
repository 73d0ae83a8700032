"""The task queue in Redis: its two ends, the submitted jobs, and the workers that serve it."""
