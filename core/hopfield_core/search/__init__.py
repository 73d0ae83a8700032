"""Faster ways to find the nearest of many binary patterns. Each gives exactly what the plain scan gives."""
