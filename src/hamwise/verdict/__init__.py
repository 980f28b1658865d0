"""Judging: the model's score, the rules that may overrule it, and the record of verdicts."""
