"""The HTTP routes, which api/router.py lists."""
