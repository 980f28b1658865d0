"""The commands that teach the filter, and show or measure what it has learned."""
