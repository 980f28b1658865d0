"""An import does not bring back an access key that was revoked."""

import pytest
from support.commands import call

import hamwise
from hamwise.admin import access_keys, users


@pytest.mark.parametrize("owner", [None, "ann"])
def test_a_key_stays_revoked_here_and_in_any_store_that_has_a_later_export(home, any_home, owner):
    earlier, later = home / "earlier.gz", home / "later.gz"
    with hamwise.open(home, owner) as site, hamwise.open(any_home) as other:
        secret, key = access_keys.create(site, "phone")
        call(home, "export", earlier)
        if owner:
            users.remove(site, [owner])
        else:
            access_keys.revoke(site, key)
        call(home, "export", later)
        assert call(home, "import", earlier).returncode == 0
        assert access_keys.find(site, secret) is None
        assert b"token list" in call(any_home, "import", earlier).stderr
        assert access_keys.find(other, secret) == key
        call(any_home, "import", later)
        assert access_keys.find(other, secret) is None
