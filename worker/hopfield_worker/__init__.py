"""The worker: it pulls tasks from the queue, runs them and answers."""
