"""`hamwise review`: the review page on loopback, for as long as the command runs."""

import argparse
import socket
import sys
import threading
import webbrowser

from hamwise.admin import access_keys
from hamwise.cli.opening import opened
from hamwise.cli.output import inform, report
from hamwise.filter import Filter
from hamwise.serve.foreground import serve_until_stopped
from hamwise.serve.web import check_http


def define_review(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.set_defaults(run=_review)


def _review(args: argparse.Namespace) -> None:
    check_http()
    with opened(args) as spam_filter:
        spam_filter.refit_in_background()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            _serve(args, spam_filter, listener)
        spam_filter.refits.finish(spam_filter.model, spam_filter.on_refit)


def _serve(args: argparse.Namespace, spam_filter: Filter, listener: socket.socket) -> None:
    # Nobody learns this access key. It is there to be revoked, which ends the session with the command.
    _, key = access_keys.create(spam_filter, "hamwise review")

    def announce() -> None:
        code = access_keys.make_code(spam_filter, key)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/sign-in?code={code}"
        report(args, {"url": url}, url)
        sys.stdout.flush()
        minutes = access_keys.CODE_SECONDS // 60
        inform(f"This link signs you in once, within {minutes} minutes. Press Ctrl+C to stop.")
        if not args.no_browser:  # in a thread, as a text browser does not return until it is closed
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    try:
        serve_until_stopped(spam_filter, [listener], announce)
    finally:
        access_keys.revoke(spam_filter, key)
