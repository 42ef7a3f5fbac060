"""What each background job does. A module here has a job's `NAME` and its `run`."""
