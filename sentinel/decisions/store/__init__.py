"""The named operations that write the tables of decisions. Nothing outside `decisions` does."""
