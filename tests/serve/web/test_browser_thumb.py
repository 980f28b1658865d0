"""In Chromium: a stray tap teaches nothing, and a selection, an undo and the focus follow the message."""

import pytest
from playwright.sync_api import expect
from support import mail
from support.browser import sign_in

from hamwise.filter import deliver
from hamwise.review import messages
from hamwise.verdict.sender_lists import lists

PHONE = {"width": 375, "height": 667}


def taught(site):
    entries = messages.every(site.filter, messages.Selection())
    return {entry.subject: entry.learned for entry in entries if entry.learned}


@pytest.fixture
def listing(site, page):
    """More than a page of mail, the most doubtful first, so that a marked message leaves the page."""
    for number in range(30):
        deliver(site.filter, mail.message("Hello", f"Note {number}"))
    sign_in(page, site)
    return page


def subjects(page):
    return page.locator(".row .subject").all_inner_texts()


def test_a_tap_on_the_notice_teaches_nothing_even_twice(site, listing):
    listing.set_viewport_size(PHONE)
    listing.get_by_role("button", name="Spam").first.click()
    expect(listing.locator("#toast")).to_contain_text("Learned")
    below = listing.get_by_role("button", name="Spam").nth(4)
    below.evaluate("button => scrollBy(0, button.getBoundingClientRect().bottom - innerHeight + 4)")
    box = below.bounding_box()
    for _ in range(2):
        listing.mouse.click(box["x"] + 10, box["y"] + box["height"] / 2)
    expect(listing.locator("#toast")).to_be_empty()
    assert len(taught(site)) == 1


@pytest.mark.parametrize(("keys", "marks_it", "selected"), [("sss", True, 4), ("sk", False, 1)])
def test_back_selects_the_next_unreviewed_message_if_the_opened_one_has_left(
    listing, keys, marks_it, selected
):
    before = subjects(listing)
    listing.keyboard.type(keys)
    expect(listing.locator(".learned")).to_have_count(keys.count("s"))
    with listing.expect_navigation():
        listing.keyboard.press("Enter")
    if marks_it:
        listing.keyboard.press("s")
        expect(listing.locator("#toast")).to_contain_text("Learned")
    listing.go_back()
    expect(listing.locator(".current .subject")).to_have_text(before[selected])


@pytest.mark.parametrize("mishap", ["fails", "changes nothing"])
def test_undo_after_a_mark_that_did_nothing_leaves_older_lessons(site, listing, mishap):
    listing.keyboard.press("s")
    expect(listing.locator("#toast")).to_contain_text("Learned")
    if mishap == "fails":
        listing.route("**/mark?*", lambda route: route.abort(), times=1)
    listing.keyboard.type("s" if mishap == "fails" else "ks")
    expect(listing.locator("#toast")).to_contain_text("not saved" if mishap == "fails" else "already")
    listing.keyboard.press("u")
    expect(listing.locator("#toast")).to_contain_text("Nothing was undone")
    assert len(taught(site)) == 1


def test_an_undone_message_does_not_appear_in_a_list_where_it_does_not_belong(site, listing):
    site.deliver(mail.clear_spam())
    listing.keyboard.press("s")
    expect(listing.locator("#toast")).to_contain_text("Learned")
    listing.goto(f"{site.url}/?q=suspended")
    listing.keyboard.press("u")
    expect(listing.locator("#toast")).to_contain_text("no longer learned")
    assert (subjects(listing), taught(site)) == (["Your account has been suspended"], {})


def test_undoing_a_relabelling_shows_the_earlier_label_and_a_double_tap_undoes_no_more(site, listing):
    row = listing.locator(".row").first
    for label in ("Spam", "Ham"):
        row.get_by_role("button", name=label).click()
        expect(row.locator(".badge")).to_have_text(label)
    row.get_by_role("button", name="Undo").dblclick(delay=80)
    expect(listing.locator("#toast")).to_contain_text("back under the other label")
    expect(row.locator(".badge")).to_have_text("Spam")
    assert [*taught(site).values()] == ["spam"]


def test_a_double_tap_on_remove_acts_once_and_the_person_stays_in_place(site, page):
    lists.add(site.filter, "block", [f"n{number:02}.example" for number in range(40)])
    page.set_viewport_size(PHONE)
    sign_in(page, site)
    page.goto(f"{site.url}/lists")
    with page.expect_navigation():
        page.get_by_role("button", name="Remove n30.example").click()
    page.mouse.down(click_count=2)  # the second half of the tap lands on the next page
    page.mouse.up(click_count=2)
    expect(page.locator("#notice")).to_have_text("Removed n30.example from the block list.")
    expect(page.locator("#notice")).to_be_in_viewport()
    following = page.locator("li", has_text="n31.example")
    expect(following).to_be_focused()
    expect(following).to_be_in_viewport()
    assert len(lists.entries(site.filter, "block")) == 39


def test_after_back_the_day_shown_is_the_day_listed(listing):
    day = listing.get_by_label("Day")
    for label in ("Yesterday", "Today"):
        with listing.expect_navigation():
            day.select_option(label=label)
    listing.go_back()
    expect(day.locator("option:checked")).to_have_text("Yesterday")
    assert subjects(listing) == []


def test_a_confirmation_at_the_foot_of_a_phone_comes_into_view(site, page):
    for number in range(10):
        site.filter.learn(mail.message("Hello", f"Note {number}"), "ham")
    page.set_viewport_size(PHONE)
    sign_in(page, site)
    page.goto(f"{site.url}/ledger")
    opener = page.get_by_text("Undo…").nth(5)
    opener.evaluate("it => scrollBy(0, it.getBoundingClientRect().bottom - innerHeight + 2)")
    box = opener.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.locator(".confirm[open] button")).to_be_in_viewport(ratio=1)


def test_reloading_after_a_refused_form_does_not_send_it_again(site, page):
    sign_in(page, site)
    page.goto(f"{site.url}/lists")
    page.get_by_label("Address or domain to block").fill("nonsense")
    page.get_by_role("button", name="Block").click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sender lists")
    expect(page.get_by_role("alert")).to_have_count(0)
