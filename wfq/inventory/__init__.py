"""One list of all scheduled work, in wfq and outside it."""
