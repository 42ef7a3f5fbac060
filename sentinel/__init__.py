"""Sentinel answers "should we...?" from an organisation's own history."""
