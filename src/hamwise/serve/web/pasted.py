"""The Why page for a message that is pasted or dropped. Nothing of it is kept."""

import re
from itertools import islice, pairwise

import webencodings
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise import mailboxes
from hamwise.errors import InputError
from hamwise.filter import read
from hamwise.formatting.explanation_steps import EVERY_CLUE
from hamwise.serve.web import why
from hamwise.serve.web.inputs import filter_of, form_body, message_body, taking, values
from hamwise.serve.web.navigation import narrowing
from hamwise.serve.web.rendering import render
from hamwise.system import shell_quote

_CONTENT_TYPE = re.compile(r"^content-type[ \t]*:.*(?:\n[ \t].*)*", re.I | re.M)
_CHARSET = re.compile(r"""charset\s*=[\s"']*([\w.:-]{1,40})""", re.I)


def _form(request: Request) -> Response:
    return render(request, "paste", why=None, typed="", cause="")


def _pasted(request: Request, body: bytes) -> Response:
    typed = values(body, "message").get("message", "")
    try:
        return _explained(request, _as_sent(typed.lstrip()), "The text")
    except InputError as error:
        return render(request, "paste", 400, why=None, typed=typed, cause=str(error))


def _dropped(request: Request, body: bytes) -> Response:
    return _explained(request, body, "The file")


def _explained(request: Request, content: bytes, name: str) -> Response:
    if not content or content.isspace():
        raise InputError("The message is empty. Paste its text, or choose a file.")
    found = list(islice(mailboxes.read_bytes(content, name), 2))
    if len(found) != 1:
        holds = "several messages" if found else "no message"
        raise InputError(f"{name} is a mailbox with {holds}. Give one message, or use `hamwise explain`.")
    if isinstance(found[0], mailboxes.Skipped):
        raise InputError(found[0].message.replace(shell_quote(name), "FILE"))
    raw, reading = found[0].raw, read(found[0].raw)
    explanation = filter_of(request).explain(reading, top=EVERY_CLUE)
    return render(request, "paste", why=why.laid_out(explanation, reading, raw, narrowing(request)))


def _as_sent(text: str) -> bytes:
    """Encode each part in the charset that it declares, as it was before a mail program decoded it.

    A browser sends the text as UTF-8, which would be garbled if it were read as, say, KOI8-R.
    """
    starts = [0, *(field.start() for field in _CONTENT_TYPE.finditer(text)), len(text)]
    pieces = [text[start:end] for start, end in pairwise(starts)]
    pieces[:2] = ["".join(pieces[:2])]  # the subject may stand above the field that names its charset
    return b"".join(map(_encoded, pieces))


def _encoded(part: str) -> bytes:
    field = _CONTENT_TYPE.search(part)
    # A page without a charset in its header may have one in a <meta> tag.
    declared = field and _CHARSET.search(
        part, field.start(), len(part) if "html" in field[0] else field.end()
    )
    if part.isascii() or not declared:
        return part.encode()
    encoding = webencodings.lookup(declared[1])
    try:
        if encoding and not encoding.name.startswith("utf-16"):  # which would garble the header as well
            return bytes(encoding.codec_info.encode(part)[0])
    except UnicodeError:
        pass  # it has characters that its charset lacks
    return f"{part[: declared.start(1)]}utf-8{part[declared.end(1) :]}".encode()


ROUTES = [
    Route("/why", _form),
    Route("/why/text", taking(form_body, _pasted), methods=["POST"]),
    Route("/why/file", taking(message_body, _dropped), methods=["POST"]),
]
