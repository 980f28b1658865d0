"""Walk a message's MIME tree, open its containers, and work out which parts are the message itself.

The sender must not be able to use up a limit on filler, and so keep the text from being read. The limit
on parts is therefore shared out between the branches of the tree before any of them is entered, and no text
is read until the whole tree is known.
"""

from typing import Literal, NamedTuple

from hamwise import limits
from hamwise.mail.content import Content
from hamwise.mail.part_text import cut_to_shares, read_bodies, text_of
from hamwise.mail.spans import Span, Splitter
from hamwise.mail.text import TRANSFER_ENCODINGS, charset_of_fields

_MESSAGE = "message/rfc822"
_SIGNED = "application/pkcs7-mime"
_TNEF = "application/ms-tnef"
_HOLDS_PARTS = ("multipart/", _MESSAGE, _SIGNED, _TNEF)
_HOLDS_TEXT = ("text/", "message/", "image/svg+xml")
_SHOWN_IN_PLACE = ("text/plain", "text/html", "text/enriched")
# When the text must be cut, the message's own gets this many times the share of an attachment or of an
# alternative that is not shown, so that a few long attachments leave it most of the room.
_OWN_TEXT_WEIGHT = 8
# A signed or TNEF part of this size is charged for all the work that it is allowed, and a smaller one less.
_FULL_EFFORT_BYTES = 64 * limits.KIB

# What a part is to the reader:
#   own         every mail program shows it as the message
#   attached    a file, or a part that only some programs show, or that nothing refers to
#   forwarded   it is inside an attached message
#   spare       an alternative that mail programs pass over
Role = Literal["own", "attached", "forwarded", "spare"]


class Part(NamedTuple):
    """One part. A multipart or another container is listed without text, before the parts inside it."""

    type: str
    charset: str = ""
    encoding: str = ""
    filename: str = ""
    text: str = ""  # markup if the type is text/html or image/svg+xml
    role: Role = "own"
    listed: bool = True  # it is the message's structure, or in the list of attachments that a reader sees


class _Node:
    """A part during the walk. It has a span only if it has text to read."""

    __slots__ = ("body", "content", "listed", "role", "span", "stands_in")

    def __init__(self, content: Content, span: Span | None = None) -> None:
        self.content, self.span, self.body, self.listed = content, span, b"", True
        is_file = content.filename or content.attached
        is_in_place = not span or content.opens_as in _SHOWN_IN_PLACE
        self.role: Role = "own" if is_in_place and not is_file else "attached"
        # Whether it is shown as the message when that has no other text, as an invitation is.
        self.stands_in = not is_in_place and not is_file and content.opens_as.startswith("text/")

    @property
    def has_text(self) -> bool:
        return bool(self.body) and not self.body.isspace()


class Walk:
    """One pass over one message."""

    def __init__(self, raw: bytes) -> None:
        self.splitter = Splitter(len(raw))
        self.header, self.body = self.splitter.entity(raw, 0, len(raw), message=True)
        fields = self.header.raw(b"subject") + b" " + self.header.raw(b"from")
        self.charset = charset_of_fields(fields, self.body.content.charset)
        self._parts_used = 0
        self._effort = 1.0  # the share that is left of the work allowed for signed and TNEF parts
        self._container_bytes = limits.MAX_CONTAINER_BYTES
        self._uuencode_bytes = limits.MAX_LONG_TEXT_BYTES  # of plain text, searched for uuencoded files
        self._pdfs: list[tuple[Span, _Node]] = []
        self._alternatives: list[list[list[_Node]]] = []  # the branches of each multipart/alternative

    def parts(self) -> list[Part]:
        """Return every part, those of attached messages too, with its text."""
        nodes = self._nodes(self.body, 0, limits.MAX_PARTS)
        if len(nodes) == 1 and (span := nodes[0].span) and span.size <= limits.MAX_PART_BYTES:
            nodes[0].body = span.decoded()  # a message of one part has nothing to share out
            _choose_stand_ins(nodes)
            return _parts_of(nodes[0])
        with_text = [node for node in nodes if node.span]
        bodies, too_long = read_bodies([node.span for node in with_text if node.span])
        for node, body in zip(with_text, bodies, strict=True):
            node.body = body
        for branches in self._alternatives:
            _choose_alternative(branches)
        _choose_stand_ins(nodes)
        if too_long:
            self.splitter.flaws.add("limit:text")
            weights = [_OWN_TEXT_WEIGHT if node.role == "own" else 1 for node in with_text]
            for node, body in zip(with_text, cut_to_shares(bodies, weights), strict=True):
                node.body = body
        return [part for node in nodes for part in _parts_of(node)] + self._pdf_parts()

    def _pdf_parts(self) -> list[Part]:
        """Return the text of the PDF files. Of too many, the longest are read, so that filler hides none."""
        fitting = [(span, node) for span, node in self._pdfs if span.size <= limits.MAX_PDF_BYTES]
        fitting.sort(key=lambda pdf: -pdf[0].size)
        decoded = [(span.decoded(), node) for span, node in fitting[: limits.MAX_PDFS]]
        if not (files := [(data, node) for data, node in decoded if b"%PDF-" in data[: limits.KIB]]):
            return []
        from hamwise.mail.containers.pdf import pdf_texts

        return [
            Part("text/plain", text=text, role="forwarded" if node.role == "forwarded" else "attached")
            for text, (_, node) in zip(pdf_texts([data for data, _ in files]), files, strict=True)
        ]

    def _nodes(self, span: Span, depth: int, room: int) -> list[_Node]:
        """List a part and all that is inside it. `room` is how many more parts this branch may have."""
        if len(span.contents) > 1 and room > 1:
            readings = [span._replace(contents=(content,)) for content in span.contents]
            first, *rest = self._branches(readings, depth, room)
            # A sender may choose which reading each program sees, so one is the message only if all agree.
            agree = len({content._replace(charset="") for content in span.contents}) == 1
            return first + _not_inline(rest) if agree else _not_inline([first, *rest])
        content, kind = span.content, span.content.opens_as
        if not kind.startswith(_HOLDS_PARTS):
            return self._leaf(span, room)
        if depth >= limits.MAX_DEPTH or room <= 0:
            self.splitter.flaws.add("limit:parts" if room <= 0 else "limit:depth")
            return [_Node(content), *_not_inline([self._flattened(span, room)])]
        if not kind.startswith("multipart/"):
            inner = self._branches(self._opened(span, room), depth + 1, room)
            return [_Node(content), *(_forwarded(inner) if kind == _MESSAGE else _enveloped(inner))]
        inside, doubtful = self.splitter.children(span, room)
        branches = self._branches(inside + doubtful, depth + 1, room)
        branches, others = branches[: len(inside)], _not_inline(branches[len(inside) :])
        if not inside:
            self.splitter.flaws.add("broken:boundary")
            plain = content._replace(type="text/plain", opens_as="text/plain")
            return [_Node(plain, span._replace(contents=(plain,))), *others]
        if kind == "multipart/alternative":
            self._alternatives.append(branches)
        elif kind == "multipart/related":  # only its root is shown, which draws pictures from the rest
            has_pages = any(node.span for branch in branches[1:] for node in branch)
            for node in _not_inline(branches[0 if content.names_root and has_pages else 1 :]):
                node.listed = node.content.type.startswith("image/") or node.content.attached
        return [_Node(content), *(node for branch in branches for node in branch), *others]

    def _branches(self, spans: list[Span], depth: int, room: int) -> list[list[_Node]]:
        """Walk sibling parts. Those that hold others share the room, and the longest gets what is left."""
        self._parts_used += len(spans)
        full = self._parts_used + room - len(spans)
        branches: list[list[_Node]] = [[]] * len(spans)
        order = sorted(range(len(spans)), key=lambda at: spans[at].size)
        sharing = sum(span.content.opens_as.startswith(_HOLDS_PARTS) for span in spans)
        for at in order:
            branches[at] = self._nodes(spans[at], depth, (full - self._parts_used) // max(sharing, 1))
            sharing -= spans[at].content.opens_as.startswith(_HOLDS_PARTS)
        return branches

    def _leaf(self, span: Span, room: int) -> list[_Node]:
        """List a part that holds no others, and any files that are uuencoded in its text."""
        content = span.content
        if content.opens_as == "application/pdf":
            self._pdfs.append((span, node := _Node(content)))
            return [node]
        if content.type == "text/plain" and content.encoding not in TRANSFER_ENCODINGS and room > 0:
            searched = min(span.size, self._uuencode_bytes // 2)
            self._uuencode_bytes -= searched
            if span.raw.find(b"\nbegin ", max(span.start - 1, 0), span.start + searched) >= 0:
                from hamwise.mail.containers.uuencode import files_in

                # The text stays whole, as many mail programs show it so.
                files = files_in(span, searched, room)
                self._parts_used += len(files)
                return list(map(_node_of, [span, *files]))
        return [_node_of(span)]

    def _flattened(self, span: Span, room: int) -> list[_Node]:
        """List the text inside a part whose nesting is not followed any further."""
        if not span.content.opens_as.startswith(("multipart/", _MESSAGE)):
            return []
        spans = self.splitter.descendants(span, room)
        self._parts_used += len(spans)
        return [_node_of(each) for each in spans if each.content.opens_as != _MESSAGE]

    def _opened(self, span: Span, room: int) -> list[Span]:
        """Return what is inside an attached message, a signed one, or Outlook's winmail.dat."""
        kind = span.content.opens_as
        if kind == _MESSAGE and span.content.encoding not in TRANSFER_ENCODINGS:
            return [self.splitter.entity(span.raw, span.start, span.end, message=True)[1]]
        allowed = self._container_bytes // 2  # so that one container leaves room for the next
        if span.size > allowed:
            self.splitter.flaws.add("limit:text")
        self._container_bytes -= min(allowed, span.size)
        data = span.decoded(allowed)
        effort = self._effort / 2
        if kind != _MESSAGE:
            self._effort -= min(effort, len(data) / _FULL_EFFORT_BYTES)
        if kind == _TNEF:
            from hamwise.mail.containers.tnef import tnef_parts

            return tnef_parts(data, effort)[:room]
        if kind == _SIGNED:
            from hamwise.mail.containers.smime import signed_content

            data = signed_content(data, effort)
        return [self.splitter.entity(data, 0, len(data), message=True)[1]] if data else []


def _node_of(span: Span) -> _Node:
    return _Node(span.content, span if span.content.opens_as.startswith(_HOLDS_TEXT) else None)


def _not_inline(branches: list[list[_Node]]) -> list[_Node]:
    """Join branches whose text not every mail program shows in place, and mark them so."""
    nodes = [node for branch in branches for node in branch]
    for node in nodes:
        node.stands_in = False
        if node.role == "own":
            node.role = "attached"
    return nodes


def _forwarded(branches: list[list[_Node]]) -> list[_Node]:
    """Join the branches of an attached message, and mark them so."""
    nodes = _not_inline(branches)
    for node in nodes:
        node.role, node.listed = "forwarded", False
    return nodes


def _enveloped(branches: list[list[_Node]]) -> list[_Node]:
    """Join the branches inside a signed or TNEF part. Its text is the message only if no other is."""
    nodes = [node for branch in branches for node in branch]
    for node in nodes:
        if node.role == "own" and node.span:
            node.role, node.stands_in = "attached", True
    return nodes


def _choose_stand_ins(nodes: list[_Node]) -> None:
    if not any(node.role == "own" and node.has_text for node in nodes):
        for node in nodes:
            if node.stands_in and node.role == "attached":
                node.role = "own"


def _parts_of(node: _Node) -> list[Part]:
    """Return a node as a part. One that opens as another type is listed under both types."""
    kind, opens_as, encoding, charset, filename, *_ = node.content
    text = text_of(node.body, node.content) if node.body else ""
    part = Part(kind, charset, encoding, filename, text, node.role, node.listed)
    if opens_as == "text/calendar":
        from hamwise.mail.containers.calendar import invitation_text

        text, html = invitation_text(text)
        return [part._replace(text=text), *([part._replace(type="text/html", text=html)] if html else [])]
    if text and opens_as != kind:
        return [part._replace(text=""), part._replace(type=opens_as)]
    return [part]


def _choose_alternative(branches: list[list[_Node]]) -> None:
    """Leave one of the alternatives as the message itself, and mark those that no mail program shows.

    Most programs show the last HTML alternative. Some show the last with any text, and some a later one that
    is a file, an attached message or enriched text. Those count as attached, and so does an invitation.
    """
    last: dict[tuple[str, bool], int] = {}  # by what a program looks for, and whether it must be in place
    for at, branch in enumerate(branches):
        for node in branch:
            kind = node.content.opens_as
            if kind in ("text/html", "text/plain") and node.has_text:
                for wanted in ("any", "html") if kind == "text/html" else ("any",):
                    last[wanted, False] = last[wanted, node.role == "own" or node.stands_in] = at
    shown = set(last.values()) or {len(branches) - 1}
    latest = max(shown)
    usual = last.get(("html", True), last.get(("any", True), latest))
    for at, branch in enumerate(branches):
        for node in branch if at != usual else ():
            kind = node.content.opens_as
            is_preferred_by_some = at > latest and (node.role != "own" or kind == "text/enriched")
            if at in shown or is_preferred_by_some or kind == "text/calendar":
                _not_inline([[node]])
            else:
                node.role = "spare"
