"""`Text`, which marks a message as plain text and not mail."""

from hamwise.errors import InputError


class Text:
    """Plain text, such as a comment, a contact form or an SMS. It is accepted wherever a message is.

    A plain `str` is parsed as mail, so a first line that looks like a header field loses its words.
    A `Text` is never parsed. Two texts that differ only in white space are the same message.

    Args:
        text: The text. Anything but a `str` raises `InputError`.

    Example:
        >>> import hamwise
        >>> spam_filter = hamwise.in_memory()
        >>> spam_filter.learn(hamwise.Text("Date: tonight? cheap pills"), "spam").learned
        1
        >>> "pills" in [clue.token for clue in spam_filter.explain(hamwise.Text("pills")).clues]
        True
    """

    # It is neither a `str` nor a tuple, which NumPy and pandas would turn back into plain strings.
    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            advice = " Decode it first." if isinstance(text, bytes) else ""
            raise InputError(f"Text takes a str, not {type(text).__name__}.{advice}")
        self._text = str(text)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Text({self._text!r})"

    def __len__(self) -> int:
        return len(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __reduce__(self) -> tuple[type["Text"], tuple[str]]:
        return Text, (self._text,)
