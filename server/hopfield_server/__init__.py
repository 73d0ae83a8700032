"""The gRPC server: it checks requests, learns, stores, and queues work for the workers."""
