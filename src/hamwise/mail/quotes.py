"""Find the text that a message quotes from an earlier one.

Two forms are known: lines that start with `>`, with the line that introduces them, and everything from a
copied header ("Original Message", or "From:" and two more fields) to the end. Quotations that are only
indented, or marked with initials or `|`, pass as the message's own text.
"""

import re

# "> " starts a quoted line, but mbox files put ">" before "From ".
_QUOTED_LINES = re.compile(r"(?>\n[ \t]{0,8}+>(?!From ).*+)++")
_FIRST_LEVEL = re.compile(r"\n[ \t]*+>(?! ?>)")  # a few lines without one are ornaments: ">> Click here"
_INTRODUCTION = re.compile(r"(?:\n(?:On|Am|Le|El|Il|Op|Em) .{0,160}+)?\n.{1,200}[:：]\s*+\Z")
_INTRODUCTION_CHARS = 400
_FROM = r"\*?(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人|보낸 사람) ?[:：]"
# The next pattern takes 2 ms to compile, which most deliveries are spared by this one.
_MAY_BE_COPIED_HEADER = re.compile(rf"\n[ \t]{{0,8}}+(?:--++ ?\w|Begin f|{_FROM})")
_COPIED_HEADER = (
    r"\n[ \t]{0,8}+(?:-{2,20}+ ?(?i:original (?:message|e?-?mail)|forwarded (?:message|by)|reply message"
    r"|urspr.ngliche nachricht|weitergeleitete nachricht|message (?:d.origine|transf)|mensaje (?:orig|reenv)"
    r"|messaggio (?:orig|inol)|oorspronkelijk bericht|mensagem (?:orig|enc)|原始邮件|исходное сообщение)"
    r"|Begin forwarded message:"
    rf"|{_FROM}"
    r"(?:.{0,300}+\s{1,40}+\*?(?:Sent|Date|To|Cc|Subject|Reply-To|Gesendet|Datum|An|Betreff|Envoyé|À|Objet"
    r"|Enviad[oa](?: e[lm])?|Fecha|Para|Asunto|Assunto|Inviato|Data|A|Oggetto|Verzonden|Aan|Onderwerp|Skickat"
    r"|Sendt|Till?|Wysłano|Do|Отправлено|Кому|发送时间|收件人|送信日時|宛先|보낸 날짜|받는 사람) ?[:：]){2})"
)


def quoted_ranges(text: str) -> list[tuple[int, int]]:
    """Return where each quotation starts and ends, in order."""
    lines = "\n" + text  # each match starts at a line break, and so at the line's own place in `text`
    header = _MAY_BE_COPIED_HEADER.search(lines)
    header = header and re.compile(_COPIED_HEADER).search(lines, header.start())
    end = header.start() if header else len(lines)
    found, last = [], 0
    for quote in _QUOTED_LINES.finditer(lines, 0, end) if ">" in text else ():
        if len(quote[0]) < _INTRODUCTION_CHARS and not _FIRST_LEVEL.search(quote[0]):
            continue
        start = quote.start()
        before = lines[max(last, start - _INTRODUCTION_CHARS) : start]
        if before.rstrip().endswith((":", "：")) and (introduction := _INTRODUCTION.search(before)):
            start -= len(before) - introduction.start()
        last = quote.end()
        found.append((start, last - 1))
    return [*found, (end, len(text))] if header else found
