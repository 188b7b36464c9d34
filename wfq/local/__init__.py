"""One machine: runs with no fleet, and the supervisor behind `wfq up`."""
