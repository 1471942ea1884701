"""Where tasks run: in this process, on a pool of workers, or on a cluster."""
