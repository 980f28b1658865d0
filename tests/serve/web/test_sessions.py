"""Several tabs, and sessions that end."""


def test_a_stale_tab_cannot_sign_out_whoever_signed_in_since(shared_site):
    stale_form = shared_site.person("ann").get("/").form("Sign out")
    bob = shared_site.person("bob")
    assert bob.post(*stale_form).status == 409
    assert bob.post(*bob.get("/").form("Sign out")).status == 303
    assert bob.get("/").status == 401


def test_signing_in_ends_the_browsers_earlier_session_unless_it_fails(shared_site):
    ann = shared_site.person("ann")
    assert ann.post("/sign-in", {"token": "hamwise_0"}).status == 401
    assert ann.get("/").status == 200
    bob = ann.signed_in(shared_site.token("bob"))
    assert (ann.get("/").status, bob.get("/").status) == (401, 200)


def test_an_open_page_whose_cookie_has_gone_is_told_that_the_session_ended(shared_site):
    stranger = shared_site.stranger
    for answer in (stranger.post("/ledger/undo", Origin=stranger.url), stranger.get("/", Accept="*/*")):
        assert (answer.status, answer.cause) == (401, "Your session has ended. Sign in again.")
    assert 'id="cause"' not in stranger.get("/", Accept="text/html").text
