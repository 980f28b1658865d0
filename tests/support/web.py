"""The review page and the API on a port of their own, and a plain client for them."""

import asyncio
import http.client
import json
import re
import socket
import threading
from contextlib import closing, contextmanager
from html import unescape
from typing import NamedTuple
from urllib.parse import urlencode

from support.service import PATIENCE
from support.stores import configure

import hamwise
from hamwise.filter import deliver
from hamwise.review import messages as review
from hamwise.serve.counters import Counters
from hamwise.serve.web import serve_http
from hamwise.store.ledger import access_keys


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def cause(self):
        """Of a refusal, from a page or from JSON."""
        if self.headers.get_content_type() == "application/json":
            return self.json["error"]
        return unescape(re.search(r'id="cause"[^>]*>(.*?)</p>', self.text)[1])

    @property
    def notice(self):
        return (found := re.search(r'id="notice"[^>]*>(.*?)</p>', self.text)) and unescape(found[1])

    @property
    def words(self):
        """The text of the page's main part."""
        main = re.search(r"(?s)<main.*</main>", self.text)[0]
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", main)).split())

    @property
    def totals(self):
        """The figures at the top of the overview."""
        return {
            kind: int(n) for kind, n in re.findall(r'(?s)class="card" id="(\w+)">.*?<dd>(\d+)', self.text)
        }

    def form(self, label):
        """The address and values that pressing the first button with this label would send."""
        for action, inner in re.findall(r'(?s)<form[^>]* action="([^"]*)"[^>]*>(.*?)</form>', self.text):
            for pressed, text in re.findall(r"(?s)(<button[^>]*>)(.*?)</button>", inner):
                if re.sub(r"<[^>]*>", "", text).startswith(label):
                    sent = "".join([*re.findall(r'<input type="hidden"[^>]*>', inner), pressed])
                    return unescape(action), dict(re.findall(r'name="(\w+)" value="([^"]*)"', sent))
        raise AssertionError(f"No button says {label!r}.")

    @property
    def subjects(self):
        return [unescape(found) for found in re.findall(r'<a class="subject"[^>]*><bdi>(.*?)<', self.text)]

    @property
    def next_page(self):
        return (found := re.search(r'rel="next" href="(.*?)"', self.text)) and unescape(found[1])


class Client:
    """Sends its headers with every request, and follows no redirect. A header of None is left out."""

    def __init__(self, port, **headers):
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self._headers = headers

    def submit(self, path, form):
        """Send a form and follow its redirect, with the cookie that carries the notice."""
        sent = self.post(path, form)
        assert sent.status == 303, sent.cause
        cookies = f"{self._headers['Cookie']}; {sent.headers['set-cookie'].partition(';')[0]}"
        return self.get(sent.headers["location"], Cookie=cookies)

    def ask(self, method, path, body=None, **headers):
        given = {k.replace("_", "-"): v for k, v in (self._headers | headers).items() if v is not None}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, urlencode(body) if isinstance(body, dict) else body, given)
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read().decode())

    def get(self, path, **headers):
        return self.ask("GET", path, **headers)

    def post(self, path, body=b"", **headers):
        return self.ask("POST", path, body, **headers)

    def bearing(self, token):
        return Client(self.port, Authorization=f"Bearer {token}")

    def signed_in(self, token):
        """As a browser: with the cookie, and the origin of the page."""
        return self.following(self.post("/sign-in", {"token": token}, Origin=self.url))

    def following(self, signing_in):
        assert signing_in.status == 303, signing_in.cause
        return Client(self.port, Cookie=signing_in.headers["set-cookie"].partition(";")[0], Origin=self.url)


class Site:
    def __init__(self, spam_filter, port):
        self.filter, self.stranger = spam_filter, Client(port)
        self.url = self.stranger.url

    def token(self, user=""):
        return access_keys.create(self.filter.store, user, "")[0]

    def revoke(self, token):
        access_keys.revoke(self.filter.store, access_keys.with_secret(self.filter.store, token))

    def program(self, user=""):
        return self.stranger.bearing(self.token(user))

    def person(self, user=""):
        return self.stranger.signed_in(self.token(user))

    def deliver(self, raw, user=None, **options):
        """The path of its page."""
        id = deliver(self.filter, raw, user, **options).verdict.id
        [entry] = [entry for entry in remembered(self.filter) if (entry.id, entry.user) == (id, user or "")]
        return f"/messages/{entry.seq}"


def remembered(spam_filter):
    """The newest first."""
    return list(review.every(spam_filter, review.Selection("time")))


@contextmanager
def running(home, settings=""):
    """In a thread of this process, which is quicker to start than `hamwise serve`."""
    configure(home, settings)
    with hamwise.open(home) as spam_filter, socket.create_server(("127.0.0.1", 0)) as listener:
        site = Site(spam_filter, listener.getsockname()[1])
        loop, stopping = asyncio.new_event_loop(), asyncio.Event()
        work = serve_http(spam_filter, [listener], Counters(), stopping)
        thread = threading.Thread(target=loop.run_until_complete, args=[work])
        thread.start()
        try:
            yield site
        finally:
            loop.call_soon_threadsafe(stopping.set)
            thread.join()
            loop.close()
