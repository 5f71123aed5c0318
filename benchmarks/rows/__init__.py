"""One module for each row of docs/speed.md. Each has a `run(options)` that prints its figures."""
