"""The allow and block lists, and the check that an allowed sender is genuine."""
