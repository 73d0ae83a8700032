"""The HTTP API and the page. They are a client of the gRPC service, and hold no state and no secret."""
