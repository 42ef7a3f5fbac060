"""Every endpoint and plain Litestar handler in a module here is served."""
