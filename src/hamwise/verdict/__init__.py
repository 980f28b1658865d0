"""Judging: the model's score, the rules that may overrule it, delivery, and the record of verdicts."""
