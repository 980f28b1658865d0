"""The tables of `hamwise.db`: lessons, weights, batches, sender lists and access keys."""
