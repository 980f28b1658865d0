from support.mail import sample
from support.models import outward

from hamwise.store.ledger import token_table


def test_scores_are_the_same_once_every_mean_has_been_read(trained, monkeypatch):
    before = outward(trained, engines=["tuned"])
    trained.rebuild()  # which empties the cache
    monkeypatch.setattr(token_table, "_SCAN_AFTER_LEAST", 0)
    monkeypatch.setattr(token_table, "_SCAN_AFTER_SHARE", 0)
    trained.classify(sample("ham")[0])
    assert outward(trained, engines=["tuned"]) == before
