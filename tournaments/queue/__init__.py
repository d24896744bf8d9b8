"""The job queue in the database: leases, spending limits and the scheduler."""
