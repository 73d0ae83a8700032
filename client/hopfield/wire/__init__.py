"""The wire format that client, server and worker share: names, limits, errors and packed states."""
