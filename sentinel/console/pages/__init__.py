"""Each module here is picked up by itself, with the `@page` functions in it."""
