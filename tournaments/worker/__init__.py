"""The worker: leases jobs, plays their runs, and writes down what happens."""
