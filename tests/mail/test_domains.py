from pathlib import Path

import pytest
from publicsuffixlist import PSLFILE, PublicSuffixList

from hamwise.mail.domains import ascii_host, is_public_suffix, site_of, unicode_host


def test_every_rule_of_the_public_suffix_list_is_read_as_its_library_reads_it():
    library = PublicSuffixList()
    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = [ascii_host(line.lstrip("!*.")) for line in lines if line and not line.startswith("//")]
    assert len(rules) > 9000
    for host in (prefix + rule for rule in rules for prefix in ("", "a.", "c.b.a.")):
        site = library.privatesuffix(host)
        assert (site_of(host), is_public_suffix(host)) == (site or host, site is None)


@pytest.mark.parametrize("suffix", ["gob.mx", "pages.dev", "me.uk", "com"])
def test_neighbours_under_a_public_suffix_are_two_sites(suffix):
    assert (site_of(f"www.sat.{suffix}"), site_of(f"evil.{suffix}")) == (f"sat.{suffix}", f"evil.{suffix}")


@pytest.mark.parametrize("host", ["BÜCHER.example.", "bu\u0308cher.example", "bü\xadcher。ｅxample"])
def test_an_international_name_has_one_spelling(host):
    assert ascii_host(host) == "xn--bcher-kva.example"
    assert unicode_host(ascii_host(host)) == "bücher.example"


@pytest.mark.parametrize("host", ["xn--paypal-.com", "xn--a.com", "xn--999999999.com"])
def test_a_name_is_not_shown_as_another_one(host):
    assert unicode_host(host) == host


@pytest.mark.parametrize(
    ("host", "spelt"),
    [
        ("faß.de", "xn--fa-hia.de"),
        ("i❤️.ws", "xn--i-7iq.ws"),
        ("_a.Ü.de", "_a.xn--tda.de"),
        ("ⓟay.com", "pay.com"),
    ],
)
def test_a_name_is_spelt_as_a_browser_spells_it(host, spelt):
    assert ascii_host(host) == spelt


def test_a_name_that_cannot_be_spelt_is_only_put_in_lower_case():
    assert ascii_host("A\udcff.example") == "a\udcff.example"
