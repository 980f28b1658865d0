"""The pages in Chromium, as a person uses them."""

from playwright.sync_api import expect
from support import mail
from support.browser import sign_in
from support.commands import started
from support.models import learned

from hamwise.filter import read
from hamwise.formatting.token_kinds import describe

SPAM, HAM = mail.clear_spam(), mail.clear_ham()
MARKUP = '"><img id=live src=/x onerror=alert(1)></title><script>alert(2)</script>{{7*7}}'
WITH_MARKUP = mail.message(
    '<p id=live>Visit <a id=live href="/x">http://localhost/x</a> &lt;b id=live&gt; <img id=live src=/x>',
    subject=MARKUP,
    sender='"<i/id=live>"@example.org',
    headers="Content-Type: text/html\nX-Mailer: <u/id=live>\n",
)


def test_a_person_signs_in_reviews_by_keyboard_and_undoes(site, page):
    for raw in (HAM, SPAM):
        site.deliver(raw, "ann")
    ann, badges = site.filter.for_user("ann"), page.locator(".row .badge")
    sign_in(page, site, "ann")
    page.goto(f"{site.url}/?order=newest")
    expect(badges).to_have_text(["Spam", "Ham"])

    page.keyboard.type("jkhs")  # quicker than the answers
    expect(badges).to_have_text(["Ham", "Spam"])
    expect(page.get_by_role("status")).to_contain_text(f"Learned “{read(HAM).subject}” from")
    assert (ann.classify(SPAM).label, ann.classify(HAM).label) == ("ham", "spam")

    page.keyboard.press("u")
    expect(badges).to_have_text(["Ham", "Ham"])
    page.keyboard.press("u")
    expect(badges).to_have_text(["Spam", "Ham"])
    assert ann.status()[:2] == (0, 0)

    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(read(SPAM).subject)
    expect(page.locator(".chain tfoot")).to_contain_text("Verdict: spam")
    page.keyboard.press("h")
    expect(page.locator("#today")).to_have_text("Today it would be ham.")
    expect(page.locator(".chain tfoot")).to_contain_text("Verdict: spam")


def test_letters_typed_in_the_search_teach_nothing(site, page):
    for raw in mail.sample("new"):
        site.deliver(raw)
    sign_in(page, site)
    page.keyboard.type("/has shipped\n")
    expect(page.locator(".subject")).to_have_text(["Order 6604 has shipped"])
    assert len(site.filter.log()) == 1


def test_a_mark_after_the_token_is_revoked_says_so(site, page):
    site.deliver(SPAM)
    site.revoke(sign_in(page, site))
    page.keyboard.press("h")
    expect(page.get_by_role("status")).to_contain_text("Your session has ended")
    assert learned(site.filter, SPAM) is None


def test_markup_in_subjects_senders_tokens_and_text_is_shown_as_text(site, page):
    user, reading = "<s/id=live>", read(WITH_MARKUP)
    token = next(token for group in reading.groups for token in group if "id=live>" in token)
    path = site.deliver(WITH_MARKUP, user)

    def shows(*texts):
        for text in texts:
            expect(page.locator("body")).to_contain_text(text)
        assert page.locator("#live, img, a[href$='/x']").count() == 0

    sign_in(page, site, user)
    shows(MARKUP, reading.senders[0], user)
    page.keyboard.press("s")
    shows("Learned as spam", MARKUP)
    site.filter.for_user(user).learn(HAM, "ham", note=MARKUP)
    for address, texts in {
        path: (MARKUP, describe(token).text),
        "/overview": ("Strongest clues",),
        "/ledger": (MARKUP,),
        f"/?q={MARKUP}": (f"matching “{MARKUP}”",),
        "/why": (),
    }.items():
        page.goto(site.url + address)
        shows(*texts)
    page.set_input_files("[type=file]", {"name": "a.eml", "mimeType": "text/html", "buffer": WITH_MARKUP})
    shows(MARKUP, "Visit http://localhost/x <b id=live>")


def test_a_dropped_message_is_explained(site, page):
    sign_in(page, site)
    page.get_by_role("link", name="Why").click()
    page.wait_for_url("**/why")
    dropped = "text => { const d = new DataTransfer(); d.items.add(new File([text], 'a.eml')); return d; }"
    page.dispatch_event("textarea", "drop", {"dataTransfer": page.evaluate_handle(dropped, SPAM.decode())})
    expect(page.locator(".outcome .badge")).to_have_text("Spam")
    expect(page.locator(".passage mark.spam").first).to_be_visible()


def test_no_page_is_wider_than_a_phone_and_each_has_a_dark_form(site, page):
    path = site.deliver(mail.message("w" * 300, "W" * 300, f"{'a' * 60}@{'b' * 60}.example"))
    page.set_viewport_size({"width": 320, "height": 740})
    sign_in(page, site)
    page.get_by_role("button", name="Spam").click()
    expect(page.locator(".learned")).to_be_visible()
    for address in ("/", path, "/why", "/overview", "/ledger", "/suspects", "/lists"):
        page.goto(site.url + address)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address
        grounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(grounds) == 2


def test_the_link_of_hamwise_review_signs_in_a_browser(home, page):
    mail.run(home, "filter", input=SPAM)
    with started(home, "review", "--no-browser") as process:
        page.goto(process.stdout.readline().decode())
        expect(page.locator(".subject")).to_have_text([read(SPAM).subject])
        assert "code" not in page.url
