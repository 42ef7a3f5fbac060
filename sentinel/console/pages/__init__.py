"""The pages, which console/router.py lists."""
