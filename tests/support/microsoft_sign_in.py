"""A stand-in for Microsoft's sign-in endpoints, on loopback. Its good token opens the tests' Dovecot."""

import base64
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from support.imap_server import APP_PASSWORD

CLIENT_ID = "01234567-89ab-cdef-0123-456789abcdef"


class _Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        base = f"{self.server.authority}/oauth2/v2.0"
        names = {"authorization": "authorize", "token": "token", "device_authorization": "devicecode"}
        found = {f"{name}_endpoint": f"{base}/{path}" for name, path in names.items()}
        self._answer(found | {"issuer": f"{self.server.authority}/v2.0"})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        server = self.server
        server.forms.append(form)
        if self.path.partition("?")[0].endswith("devicecode"):
            self._answer({"device_code": "d", "user_code": "ABCD1234", "verification_uri": server.authority})
        elif server.error:
            self._answer({"error": server.error, "error_description": "AADSTS1: No.\r\nTrace ID: 1"}, 400)
        else:
            self._answer(
                {
                    "token_type": "Bearer",
                    "access_token": APP_PASSWORD,
                    "expires_in": 3600,
                    "refresh_token": f"refresh{len(server.forms)}",
                    "client_info": base64.urlsafe_b64encode(b'{"uid": "u", "utid": "t"}').decode(),
                }
            )

    def _answer(self, found, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body := json.dumps(found).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def signing_in(dovecot):
    """Yields a server with `authority`, the `forms` that were posted, and an `error` to give for tokens."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(dovecot.folder / "server.pem", dovecot.folder / "server.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Endpoints) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.authority, server.forms, server.error = (
            f"https://127.0.0.1:{server.server_port}/common",
            [],
            "",
        )
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
