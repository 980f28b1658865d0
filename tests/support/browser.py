"""Chromium, for tests that use the pages as a person does."""

import pytest
from playwright.sync_api import expect, sync_playwright
from support.programs import need

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = need("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """It fails its test if a script fails, the policy blocks anything, or anything is loaded besides."""
    with browser.new_context() as context:
        tab, faults = context.new_page(), []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda sent: sent.resource_type in ("document", "fetch") or faults.append(sent))
        yield tab
    assert faults == []


def sign_in(page, site, user=""):
    token = site.token(user)
    page.goto(site.url)
    page.get_by_label("Access key").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Review")
    return token
