"""Networks in Redis: their versions, their patterns, and a cache of the loaded ones."""
