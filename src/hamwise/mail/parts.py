"""Walk a message's MIME tree, open its containers, and work out which parts a mail program shows.

The sender must not be able to use up a limit on filler, and so keep the text from being read. The limit
on parts is therefore shared out between the branches of the tree before any of them is entered, and no text
is read until the whole tree is known.
"""

from typing import NamedTuple

from hamwise import limits
from hamwise.mail.content import Content
from hamwise.mail.part_text import cut_to_shares, read_bodies, text_of
from hamwise.mail.spans import Span, Splitter
from hamwise.mail.text import TRANSFER_ENCODINGS, charset_of_encoded_words

_MESSAGE = "message/rfc822"
_SIGNED = "application/pkcs7-mime"
_TNEF = "application/ms-tnef"
_HOLDS_PARTS = ("multipart/", _MESSAGE, _SIGNED, _TNEF)
_HOLDS_TEXT = ("text/", "message/", "image/svg+xml")
# When the text must be cut, the message's own gets this many times the share of an attachment or of an
# alternative that is not shown. A judgement.
_OWN_TEXT_WEIGHT = 8
# A signed or TNEF part of this size is charged for all the work that it is allowed, and a smaller one less.
_FULL_EFFORT_BYTES = 64 * limits.KIB


class Part(NamedTuple):
    """One part. A multipart or another container is listed without text, before the parts inside it."""

    type: str
    charset: str = ""
    encoding: str = ""
    filename: str = ""
    text: str = ""  # markup if the type is text/html or image/svg+xml
    shown: bool = True  # false for an alternative that mail programs pass over


class _Node:
    """A part during the walk. It has a span only if it has text to read."""

    __slots__ = ("body", "content", "inline", "shown", "span")

    def __init__(self, content: Content, span: Span | None = None) -> None:
        self.content, self.span, self.body, self.shown = content, span, b"", True
        # Whether every mail program would take it for the message's own text.
        self.inline = not (content.filename or content.attached)


class Walk:
    """One pass over one message."""

    def __init__(self, raw: bytes) -> None:
        self.splitter = Splitter(len(raw))
        self.header, self.body = self.splitter.entity(raw, 0, len(raw), message=True)
        self.charset = self.body.content.charset or charset_of_encoded_words(self.header.raw(b"subject"))
        self._parts_used = 0
        self._effort = 1.0  # the share that is left of the work allowed for signed and TNEF parts
        self._container_bytes = limits.MAX_CONTAINER_BYTES
        self._uuencode_bytes = limits.MAX_LONG_TEXT_BYTES  # of plain text, searched for uuencoded files
        self._alternatives: list[list[list[_Node]]] = []  # the branches of each multipart/alternative

    def parts(self) -> list[Part]:
        """Return every part, those of attached messages too, with its text."""
        nodes = self._nodes(self.body, 0, limits.MAX_PARTS)
        if len(nodes) == 1 and (span := nodes[0].span) and span.size <= limits.MAX_PART_BYTES:
            nodes[0].body = span.decoded()  # a message of one part has nothing to share out
            return _parts_of(nodes[0], self.charset)
        with_text = [node for node in nodes if node.span]
        bodies, too_long = read_bodies([node.span for node in with_text if node.span])
        for node, body in zip(with_text, bodies, strict=True):
            node.body = body
        for branches in self._alternatives:
            _hide_passed_over(branches)
        if too_long:
            self.splitter.flaws.add("limit:text")
            weights = [_OWN_TEXT_WEIGHT if n.shown and n.inline else 1 for n in with_text]
            for node, body in zip(with_text, cut_to_shares(bodies, weights), strict=True):
                node.body = body
        return [part for node in nodes for part in _parts_of(node, self.charset)]

    def _nodes(self, span: Span, depth: int, room: int) -> list[_Node]:
        """List a part and all that is inside it. `room` is how many more parts this branch may have."""
        if len(span.contents) > 1 and room > 1:
            readings = [span._replace(contents=(content,)) for content in span.contents]
            return _not_inline(self._branches(readings, depth, room))
        content, kind = span.content, span.content.opens_as
        if not kind.startswith(_HOLDS_PARTS):
            return self._leaf(span, room)
        if depth >= limits.MAX_DEPTH or room <= 0:
            self.splitter.flaws.add("limit:parts" if room <= 0 else "limit:depth")
            return [_Node(content), *_not_inline([self._flattened(span, room)])]
        if not kind.startswith("multipart/"):
            return [_Node(content), *_not_inline(self._branches(self._opened(span, room), depth + 1, room))]
        inside, doubtful = self.splitter.children(span, room)
        branches = self._branches(inside + doubtful, depth + 1, room)
        branches, others = branches[: len(inside)], _not_inline(branches[len(inside) :])
        if not inside:
            self.splitter.flaws.add("broken:boundary")
            plain = content._replace(type="text/plain", opens_as="text/plain")
            return [_Node(plain, span._replace(contents=(plain,))), *others]
        if kind == "multipart/alternative":
            self._alternatives.append(branches)
        elif kind == "multipart/related":  # a program that cannot show its first part shows none of it
            _not_inline(branches[1:])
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
        node.inline = False
    return nodes


def _parts_of(node: _Node, default_charset: str) -> list[Part]:
    """Return a node as a part. One that opens as another type is listed under both types."""
    kind, opens_as, encoding, charset, filename, *_ = node.content
    text = text_of(node.body, node.content, default_charset) if node.body else ""
    part = Part(kind, charset, encoding, filename, text, node.shown)
    if opens_as == "text/calendar":
        from hamwise.mail.containers.calendar import invitation_text

        text, html = invitation_text(text)
        return [part._replace(text=text), *([part._replace(type="text/html", text=html)] if html else [])]
    if text and opens_as != kind:
        return [part._replace(text=""), part._replace(type=opens_as)]
    return [part]


def _hide_passed_over(branches: list[list[_Node]]) -> None:
    """Mark the alternatives that no mail program shows.

    Most show the last HTML alternative, and some the last with any text. Some pass over one that is a file
    or an attached message, or is enriched text. All of these count as shown, and so does an invitation.
    """
    last: dict[tuple[str, bool], int] = {}  # by what a program looks for, and whether it must be inline
    for at, branch in enumerate(branches):
        for node in branch:
            kind = node.content.opens_as
            if kind in ("text/html", "text/plain") and node.body and not node.body.isspace():
                for wanted in ("any", "html") if kind == "text/html" else ("any",):
                    last[wanted, False] = last[wanted, node.inline] = at
    chosen = set(last.values()) or {len(branches) - 1}
    latest = max(chosen)
    for at, branch in enumerate(branches):
        if at not in chosen:
            for node in branch:
                kind = node.content.opens_as
                is_preferred_by_some = at > latest and (not node.inline or kind == "text/enriched")
                node.shown &= is_preferred_by_some or kind == "text/calendar"
