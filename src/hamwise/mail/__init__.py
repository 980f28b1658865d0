"""Parse raw mail, compute its identity, and stamp it with a verdict. Nothing here raises on bad mail."""
