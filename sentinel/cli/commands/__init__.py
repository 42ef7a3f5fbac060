"""Each module here has one `command`, and imports what it needs only when that runs."""
