"""Redis plumbing: URLs, connections, checks, replication, failover, scripts and key names."""
