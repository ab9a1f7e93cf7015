"""Times hotloop beside the other profilers that are installed. Run it with scripts/bench."""
