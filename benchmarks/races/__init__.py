"""One function for each piece of work that is timed beside a peer."""
