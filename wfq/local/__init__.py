"""A whole fleet on one machine: the supervisor behind `wfq up`."""
