"""The part of a job that more cores cannot shorten."""
