"""The tables of `history.db`: recent verdicts, for the review page."""
