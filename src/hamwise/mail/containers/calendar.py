"""Take the text that a reader sees out of an invitation (iCalendar, RFC 5545).

The `icalendar` library takes 200 ms to import, which every delivered invitation would pay, and all that is
needed here is the values of a few lines.
"""

import re

_SHOWN = re.compile(
    r"^(SUMMARY|DESCRIPTION|LOCATION|COMMENT|CONTACT|URL|ATTACH|CONFERENCE|ORGANIZER|X-ALT-DESC)"
    r'((?>;(?>"[^"\n]*+"|[^":\n])*+)?+):(.*)',
    re.I | re.M,
)
_NAME = re.compile(r';CN=("[^"]*|[^;]*)', re.I)


def invitation_text(calendar: str) -> tuple[str, str]:
    """Return the plain text of an unfolded calendar, and its HTML description if it has one.

    Text that has none of a calendar's lines is returned as it is.
    """
    plain, html = [], []
    for name, parameters, value in _SHOWN.findall(calendar):
        if name.upper() == "X-ALT-DESC":
            html.append(value)
        elif name.upper() == "ORGANIZER":
            plain += _NAME.findall(parameters)
        elif name.upper() != "ATTACH" or "://" in value:  # an attached file is base64
            plain.append(value)
    return (_unescaped("\n".join(plain)), _unescaped("\n".join(html))) if plain or html else (calendar, "")


def _unescaped(text: str) -> str:
    text = text.replace("\\\\", "\0").replace("\\n", "\n").replace("\\N", "\n")
    return text.replace("\\,", ",").replace("\\;", ";").replace("\0", "\\")
