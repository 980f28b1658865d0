"""The pages in Chromium, behind nginx as the manual sets it up."""

import re
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect
from support import mail
from support.programs import eventually, free_port, need
from support.web import running

MANUAL = Path(__file__).parents[3] / "docs/api.md"


@contextmanager
def proxy(folder, upstream):
    """Yields its port."""
    nginx, port = need("nginx"), free_port()
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = "-out fullchain.pem -keyout privkey.pem"
    subprocess.run([need("openssl"), *f"{certificate} {files}".split()], cwd=folder, check=True)
    [server] = re.findall(r"(?s)```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"))
    server = server.replace("443", f"127.0.0.1:{port}", 1).replace("127.0.0.1:8783", f"127.0.0.1:{upstream}")
    server = server.replace("/etc/ssl/spam.example.org", str(folder))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    settings = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{settings} http {{ access_log off; {temporary} {server} }}")

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([nginx, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            eventually(listens)
            yield port
        finally:
            process.terminate()


def test_a_person_signs_in_marks_and_undoes_through_the_proxy(home, tmp_path, browser):
    with (
        running(home) as site,
        proxy(tmp_path, site.stranger.port) as port,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        site.deliver(mail.message("Hello", "🎁" * 200), "ann")  # which makes the longest notice
        page = context.new_page()
        page.goto(f"https://localhost:{port}/?order=newest")
        page.get_by_label("Access key").fill(site.token("ann"))
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert page.url == f"https://localhost:{port}/?order=newest"
        assert [cookie["secure"] for cookie in context.cookies()] == [True]
        page.keyboard.press("s")
        expect(page.get_by_role("status")).to_contain_text("as spam")
        page.get_by_role("link", name="Ledger").click()
        page.get_by_text("Undo…").click()
        page.locator(".confirm .primary").click()
        expect(page.locator("#notice")).to_contain_text("is no longer learned")
        assert page.url == f"https://localhost:{port}/ledger"
