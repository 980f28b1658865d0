"""In Chromium: Back and reload, two tabs, a slow link and a small screen lose or mistake no mark."""

import time

import pytest
from playwright.sync_api import expect
from support import mail
from support.browser import sign_in
from support.programs import eventually
from support.web import running

from hamwise.filter import deliver
from hamwise.review import messages
from hamwise.store import changing

SPAM = mail.clear_spam()


def fill(site, count, user=None):
    """Deliver `Note 1` to `Note COUNT`, which the newest-first list shows in that order."""
    for number in range(count, 0, -1):
        deliver(site.filter, mail.message("Hello", f"Note {number}"), user)


def taught(site):
    return sorted(
        entry.subject for entry in messages.every(site.filter, messages.Selection()) if entry.learned
    )


@pytest.fixture
def listing(site, page):
    fill(site, 30)
    sign_in(page, site)
    page.goto(f"{site.url}/?order=newest")
    return page


@pytest.fixture
def slow(monkeypatch):
    """Each mark takes as long as it would over a poor link."""
    mark = messages.mark
    monkeypatch.setattr(messages, "mark", lambda *arguments: (time.sleep(0.15), mark(*arguments))[1])


@pytest.mark.parametrize("way", ["Back", "reload", "All mail"])
def test_the_selection_and_the_last_mark_survive(site, listing, way):
    page, status = listing, listing.get_by_role("status")
    page.keyboard.type("s" + "j" * 19)
    expect(status).to_contain_text("Learned “Note 1”")
    if way == "reload":
        page.reload()
    else:
        with page.expect_navigation():
            page.keyboard.press("Enter")
        with page.expect_navigation():
            page.go_back() if way == "Back" else page.get_by_text("← All mail").click()
    assert "order=newest" in page.url
    expect(page.locator(".current .subject")).to_have_text("Note 21")
    page.keyboard.press("s")
    expect(status).to_contain_text("Learned “Note 21” from ann@example.org as spam.")
    assert taught(site) == ["Note 1", "Note 21"]
    page.keyboard.type("uu")
    expect(status).to_contain_text("“Note 1” from ann@example.org is no longer learned")
    expect(page.locator(".current .subject")).to_be_in_viewport()
    assert taught(site) == []


def test_a_click_selects_and_a_row_out_of_view_is_not_marked(site, listing):
    listing.locator(".row .facts").nth(2).click()
    listing.evaluate("scrollTo(0, 9999)")
    listing.keyboard.press("s")
    expect(listing.get_by_role("status")).to_contain_text("Nothing was marked")
    listing.keyboard.press("s")
    expect(listing.get_by_role("status")).to_contain_text("Learned “Note 3”")
    assert taught(site) == ["Note 3"]


@pytest.mark.parametrize("leave", ["n", "reload", "another site"])
def test_no_mark_is_lost_by_leaving_the_page_on_a_slow_link(site, listing, slow, leave):
    listing.keyboard.type("sssss")
    if leave == "n":
        with listing.expect_navigation():
            listing.keyboard.press("n")
        assert len(taught(site)) == 5  # already, so the next page shows them
    else:
        listing.reload() if leave == "reload" else listing.goto("about:blank")
    eventually(lambda: taught(site) == [f"Note {number}" for number in range(1, 6)])


def test_a_mark_that_fails_is_shown_and_keeps_the_person_on_the_page(site, listing):
    held = []
    listing.route("**/mark?*", lambda route: held.append(route))
    with listing.expect_request("**/mark?*"):
        listing.keyboard.type("sn")
    expect(listing.get_by_role("status")).to_contain_text("Saving 1 more")
    held[0].abort()
    expect(listing.get_by_role("status")).to_contain_text("1 not saved. hamwise does not answer.")
    expect(listing.locator(".failed .subject")).to_have_text("Note 1")
    assert taught(site) == []


def test_a_tab_that_was_drawn_for_a_user_does_not_undo_the_sites_batch(site, page):
    site.filter.for_user("ann").learn(SPAM, "ham")
    sign_in(page, site, "ann")
    page.goto(f"{site.url}/ledger")
    other = page.context.new_page()
    other.goto(f"{site.url}/sign-in")
    other.get_by_label("Access key").fill(site.token())
    with other.expect_navigation():
        other.keyboard.press("Enter")
    page.get_by_text("Undo…").click()
    page.get_by_role("button", name="Undo batch 1").last.click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed. This page was drawn for ann")
    assert [batch.undone for user in (None, "ann") for batch in site.filter.for_user(user).log()] == [
        False
    ] * 2


def test_the_confirmation_closes_on_escape_and_when_the_focus_leaves_it(site, page):
    site.filter.learn(SPAM, "spam")
    sign_in(page, site)
    page.goto(f"{site.url}/ledger")
    opener, question = page.get_by_text("Undo…").first, page.locator(".confirm form").first
    opener.click()
    page.keyboard.press("Tab")
    expect(question.get_by_role("button")).to_be_focused()
    page.keyboard.press("Escape")
    expect(question).to_be_hidden()
    expect(opener).to_be_focused()
    for key in ("Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(question).to_be_hidden()

    opener.click()
    question.get_by_role("button").click()
    expect(page.locator("#notice")).to_contain_text("Batch 2 is undone")
    page.reload()
    expect(page.locator("#notice")).to_have_count(0)


def test_still_learning_counts_down_with_each_mark(tmp_path, page):
    with running(tmp_path) as site:
        fill(site, 1)
        needed = site.filter.status().missing["spam"]
        sign_in(page, site)
        page.keyboard.press("s")
        expect(page.locator("#learning")).to_contain_text(f"{needed - 1} more spam")


def test_a_messages_page_tells_of_a_refit_and_follows_it(site, page):
    sign_in(page, site)
    with changing(site.filter.store, "") as model:
        model.require_refit()
    page.goto(site.url + site.deliver(SPAM))
    expect(page.locator("#refitting")).to_be_visible()
    site.filter.rebuild()
    expect(page.locator("#refitting")).to_have_count(0)


def test_at_320_pixels_the_domain_the_folder_and_the_odds_can_be_read(site, page):
    domain, folder = "secure.bank.example.mailer-7731.example", "/home/ann/Mail/Accounts/Archive/2025/Junk"
    raw = mail.message("Hello", sender=f"{'Long Name ' * 9} <{'a' * 60}@{domain}>")
    path = site.deliver(raw, "ann")
    site.filter.learn(raw, "spam", note=f"train --spam {folder}")
    page.set_viewport_size({"width": 320, "height": 640})
    sign_in(page, site)
    badge, undo = (page.locator(part).bounding_box() for part in (".verdict", ".marking"))
    assert badge["x"] + badge["width"] <= undo["x"] or badge["y"] + badge["height"] <= undo["y"]
    uncut = "e => { for (; e; e = e.parentElement) if (e.scrollWidth > e.clientWidth + 1 && e.clientWidth) return false; return true; }"  # noqa: E501
    for address, text in (
        ("/", f"@{domain}"),
        ("/ledger", folder),
        (path, f"@{domain}"),
        (path, "Spam : ham "),
    ):
        page.goto(site.url + address)
        shown = page.get_by_text(text).locator("visible=true").first
        assert shown.evaluate(uncut), (address, text)
