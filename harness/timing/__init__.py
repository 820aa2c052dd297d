"""What happens inside a worker: one solver is timed and certified."""
