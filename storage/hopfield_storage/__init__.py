"""Everything that the service keeps in Redis: networks, the task queue and jobs."""
