"""Let what users report teach the site too. `rules.py` says what is shared, and `reconcile.py` does it."""
