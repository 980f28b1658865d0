"""What each kind of token means, in words for people who do not know mail headers.

A token is a plain word, or starts with a name and a colon, as in `link:to-other`. When the tokenizer
gains a kind of token, add a line to `_DESCRIPTIONS`: tests/formatting fails until you do.
"""

from typing import Literal, NamedTuple

Topic = Literal["words", "links", "sender", "route", "layout"]

# A key that ends in a colon matches every token that starts with it, and `{}` stands for the rest of the
# token. Any other key matches one token. The longest key that matches is used.
_DESCRIPTIONS: dict[Topic, dict[str, str]] = {
    "words": {
        "subject:": "“{}” in the subject",
        "subject:mark:": "the punctuation “{}” in the subject",
        "subject:case:upper": "the subject is all in capitals",
        "subject:case:title": "each word of the subject starts with a capital",
        "subject:letters:disguised": "the subject is spelt with look-alike letters",
        "mark:": "the punctuation “{}”",
        "word:long": "a very long word",
        "word:number": "a long number",
        "word:code": "a long code of letters and digits",
        "text:disguised": "a word is disguised with odd or invisible letters",
        "chars:": "the characters “{}”",
        "pair:": "the pair of words “{}”",
        "starts:": "it starts with “{}”",
        "letter:": "the lone letter “{}”",
        "shape:": "a word shaped like “{}”",
        "number:": "a number like {}",
        "text:quotes": "it quotes an earlier message",
        "text:words:": "the length of the text: {} different words",
    },
    "links": {
        "text:link": "it has a link",
        "anchor:": "“{}” in the text of a link",
        "link:": "a link leads to {}",
        "link:tld:": "a link leads to a site ending in .{}",
        "link:scheme:": "a link of the kind “{}:”, not to a web page",
        "link:to-sender": "the link leads to the sender's own site",
        "link:to-other": "the link leads to another site than the sender's",
        "link:text-names-other-domain": "a link shows one site and leads to another",
        "link:numeric-host": "a link leads to a number, not a named site",
        "link:has-user": "a link hides its site behind an @",
        "link:has-port": "a link names a port, as few sites need to",
        "build:links:": "the number of links is in the range {}",
        "build:link-length:": "its links' usual length is in the range {} characters",
        "build:sender:links-own": "all its links lead to the sender's own site",
        "build:sender:links-mixed": "some of its links lead to the sender's own site",
        "build:sender:links-other": "none of its links leads to the sender's own site",
        "build:sender:links-none": "it has no link to any site",
        "image:": "a picture is loaded from {}",
        "image:cid": "a picture is sent with the message",
        "image:data": "a picture is embedded in the text",
    },
    "sender": {
        "from:address:": "the sender is {}",
        "from:domain:": "the sender's address is at {}",
        "from:tld:": "the sender's address ends in .{}",
        "from:user:": "“{}” before the @ of the sender's address",
        "from:form:": "how the sender's name and address are written",
        "from:name:": "“{}” in the sender's name",
        "from:name-has-other-domain": "the sender's name claims another site than the address",
        "from:disguised": "the sender's name is spelt with look-alike letters",
        "from:name-in-domain": "the sender's name matches the site of the address",
        "from:name-in-user": "the sender's name matches the address",
        "from:name-unrelated": "the sender's name has nothing to do with the address",
        "reply-to:same": "replies go to the sender",
        "reply-to:same-domain": "replies go to another address at the sender's site",
        "reply-to:other-domain": "replies go to another site than the sender's",
        "reply-to:domain:": "replies go to an address at {}",
        "sender:same": "the author sent it in person",
        "sender:same-domain": "another address at the author's site sent it",
        "sender:other-domain": "another site sent it on the author's behalf",
        "sender:domain:": "{} sent it on the author's behalf",
        "to:same": "it is addressed to its own sender",
        "to:same-domain": "it is addressed to someone at the sender's site",
        "to:other-domain": "it is addressed to someone outside the sender's site",
        "to:count:": "the number of recipients: {}",
        "to:form:": "how the recipients' names and addresses are written",
        "to:shape:": "the pattern of letters and digits in a recipient's address",
        "cc:count:": "the number of people in copy: {}",
        "cc:form:": "how the people in copy are written",
        "cc:shape:": "the pattern of letters and digits in an address in copy",
        "date:zone:": "the sender's time zone is {}",
        "dkim:domain:": "it bears a signature of {}",
        "dkim:by-sender": "it bears a signature of the sender's own site",
        "dkim:by-other": "it bears only other sites' signatures",
        "auth:": "a server says that {}",
        "mailer:": "“{}” in the name of the sender's mail program",
        "mailer:is:": "the sender's mail program is {}",
        "message-id:shape:": "how the sender's program numbers its messages",
        "message-id:domain:": "the message got its number at {}",
        "message-id:same-domain": "the message got its number at the sender's site",
        "message-id:other-domain": "the message got its number at another site than the sender's",
        "boundary:shape:": "how the sender's program divides a message into parts",
        "build:sender:domain-named": "the text names the sender's site",
        "build:sender:domain-unnamed": "the text never names the sender's site",
        "build:sender:domain-named:": "the text names the sender's site, and {}",
        "build:sender:domain-unnamed:": "the text never names the sender's site, and {}",
        "build:sender:name-in-domain": "the sender's name fits the site",
        "build:sender:name-in-user": "the sender's name fits the address",
        "build:sender:name-unrelated": "the sender's name does not fit the address",
        "build:sender:no-name": "the sender has no name to compare with the address",
        "build:sender:ending-old": "the sender's site has an old ending, such as .com",
        "build:sender:ending-country": "the sender's site has a country's ending, such as .de",
        "build:sender:ending-new": "the sender's site has a newer ending, such as .shop",
        "build:sender:bare-domain": "the sender's address is directly at its site",
        "build:sender:subdomain": "the sender's address is at a branch of its site",
        "build:sender:domain-length:": "the length of the sender's site name: {} characters",
        "build:sender:user-length:": "the length of the sender's address before the @: {} characters",
        "build:sender:user-has-digits": "the sender's address has digits before the @",
        "build:sender:user-has-no-digits": "the sender's address has no digits before the @",
        "organization:": "“{}” in the name of the sender's organisation",
    },
    "route": {
        "received:domain:": "it passed a server of {}",
        "received:net:": "it passed a server whose address starts with {}",
        "received:shape:": "how a server on its way introduced itself",
        "received:from-sender": "it came from the sender's own servers",
        "received:from-other": "it passed none of the sender's own servers",
        "order:": "the order in which the sender's program writes its header lines",
        "auto-submitted:": "it says whether a program sent it: {}",
        "content-language:": "it names its language: {}",
        "importance:": "its importance is given as {}",
        "list-id:": "“{}” in the name of its mailing list",
        "list-unsubscribe-post:": "it offers to unsubscribe with one click",
        "mime-version:": "it declares the usual format for mail",
        "precedence:": "it calls itself “{}” mail",
        "x-mimeole:": "“{}” in a note left by a Microsoft mail program",
        "x-msmail-priority:": "its priority is given as {}",
        "x-priority:": "its priority is given as {}",
    },
    "layout": {
        "length:": "it has {} characters",
        "length:about:": "it has about {} characters",
        "length:under:": "it has under {} characters",
        "digits:": "it has {} digits",
        "digits:none": "it has no digits",
        "capitals:": "{} of its letters are capitals",
        "html:": "how its design uses {}",
        "build:images:": "the number of pictures is in the range {}",
        "build:elements:": "the size of its design is in the range {} pieces",
        "build:letters-per-element:": "the text in each piece of its design is in the range {} letters",
        "html:img": "it has a picture",
        "part:": "it has a part of the type {}",
        "part:multipart/alternative": "it comes in a plain and a formatted version",
        "part:multipart/mixed": "it has several parts, as for attachments",
        "part:multipart/related": "it brings its own pictures",
        "part:text/plain": "it has plain text",
        "part:application/pdf": "it has a PDF file",
        "part:text/html": "it is formatted like a web page",
        "attachment:": "a .{} file is attached",
        "attachment:double-extension": "an attached file poses as another kind of file",
        "hidden:": "the way in which some text is hidden from the reader",
        "hidden:doubtful": "some text may be hidden from the reader",
        "hidden:little": "a little text is hidden from the reader",
        "hidden:much": "much text is hidden from the reader",
        "hidden:alternative": "its plain version says something else than the one shown",
        "broken:": "its structure is broken",
        "limit:": "it is too large or complex to read in full",
    },
}
_TABLE = {key: (topic, text) for topic, texts in _DESCRIPTIONS.items() for key, text in texts.items()}

_CHECKS = {"dkim": "its signature", "spf": "the server that sent it", "arc": "the record of its forwarding"}
_RESULTS = {"pass": "passed a check", "fail": "failed a check", "softfail": "did not quite pass a check"}
_ELEMENTS = {
    tag: name
    for name, tags in {
        "tables": "table tbody thead tr td th",
        "links": "a area",
        "pictures": "img picture svg",
        "fonts and emphasis": "font b i u em strong span sup sub small",
        "headings": "h1 h2 h3 h4 h5 h6 title",
        "paragraphs and boxes": "p div br center hr blockquote",
        "lists": "ul ol li",
        "forms": "form input button select textarea",
        "scripts": "script",
        "styles": "style link",
    }.items()
    for tag in tags.split()
}

UNKNOWN = "a technical detail of the message"


class Description(NamedTuple):
    topic: Topic
    text: str


def describe(token: str) -> Description:
    """Say what a token means. One that the table lacks, as from another release, gets `UNKNOWN`."""
    if ":" not in token:
        return Description("words", f"the word “{token}”")
    prefixes = [token[: at + 1] for at, character in enumerate(token) if character == ":"]
    for key in (token, *reversed(prefixes)):
        # After a bare `link:` comes a site's name. Anything else is a kind that the table lacks.
        if key in _TABLE and (key != "link:" or "." in token):
            topic, text = _TABLE[key]
            return Description(topic, _filled(text, key, token.removeprefix(key)))
    # A new token of a known family, such as `link:...`, still belongs to that family's topic.
    family = (topic for key, (topic, _) in _TABLE.items() if key.startswith(prefixes[0]))
    return Description(next(family, "layout"), UNKNOWN)


def _filled(text: str, key: str, rest: str) -> str:
    if key == "auth:":
        method, _, result = rest.partition("=")
        checked = _CHECKS.get(method, "the sender's address")
        return text.format(f"{checked} {_RESULTS.get(result, 'could not be checked')}")
    if key == "html:":
        return text.format(_ELEMENTS.get(rest.partition(".")[0], "invisible formatting codes"))
    if key == "from:name:" and not rest:
        return "the sender gives no name"
    if key.startswith("build:sender:") and key.endswith("named:"):  # two facts in one token
        return text.format(describe(f"build:sender:{rest}").text)
    if text.startswith("“{}”") and ":" in rest:  # a stand-in for a word, as in `subject:word:number`
        return text.replace("“{}”", describe(rest).text + ",")
    return text.format(rest or "an unnamed place")
