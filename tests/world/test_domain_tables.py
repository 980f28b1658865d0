import pytest

from hamwise.mail.domains import site_of
from hamwise.world.domains import is_established, is_free_mail


@pytest.mark.parametrize(
    "host", ["mail.paypal.com", "amazon.co.jp", "e.walmart.com", "dhl.de", "python.org", "facebook.com"]
)
def test_a_much_visited_site_is_established(host):
    assert is_established(site_of(host))
    assert not is_free_mail(site_of(host))


@pytest.mark.parametrize(
    "host",
    ["shop.onmicrosoft.com", "firebaseapp.com", "prize-4711.firebaseapp.com", "blogspot.com", "co.uk"],
)
def test_a_domain_under_which_anyone_can_have_a_name_is_not_established(host):
    assert not is_established(site_of(host))


@pytest.mark.parametrize("site", ["gmail.com", "gmx.de", "qq.com", "yahoo.co.jp", "tuta.com", "comcast.net"])
def test_a_provider_is_free_mail_and_not_established(site):
    assert is_free_mail(site)
    assert not is_established(site)


@pytest.mark.parametrize("site", ["mailinator.com", "yopmail.com", "", "mail.com\ngmail.com", "\udcff.com"])
def test_disposable_and_malformed_domains_are_in_neither_table(site):
    assert not is_free_mail(site)
    assert not is_established(site)


def test_few_unknown_domains_pass_for_established():
    assert sum(is_established(f"unheard-of-{number}.example") for number in range(10_000)) < 25
