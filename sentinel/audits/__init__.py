"""Audit runs with their lineage, and finding events."""
