"""Recognise the warning that a gateway puts above or below mail from outside the organisation.

Each organisation words its own, so a banner is known by its kind: a few lines at one end of the text that
say that a message is from outside, or at the top warn of "this message", in the words that such warnings use.
"""

import re
from collections.abc import Iterable
from itertools import islice

_MAX_LINES, _MAX_CHARS = 10, 700  # the longest stock banners have five lines and about 450 characters
_OPENING_CHARS, _CLOSING_CHARS = 250, 400  # how near to each end it says "outside"; the search is slow
# The share of a line's words that must be such words, if it warns and if it does not. The rest leaves room
# for the names of a firm and its help desk.
_KNOWN_IN_WARNING, _KNOWN_IN_NOTICE = 0.4, 0.7
_LINE = r".++(?>(?<=[\w, ])\n[ \t]*+(?=[a-zß-ÿ]).++)*+\s*+"  # with the rest of a sentence that was wrapped

# Each of these is the start of a word, in the main languages of Europe, and in Chinese, Japanese and Korean.
_OUTSIDE = (
    "extern|extér|estern|ekstern|outside|außerhalb|ausserhalb|hors de|dehors|fuera de|fora d|fuori|buiten"
    "|utanför|utenfor|uden for|ulkopuol|zewnętr|spoza|внешн|извне|外部|社外|組織外|외부"
    "|often get|first time|not previously|untrusted sender|unknown sender|nicht häufig|nicht oft|pas souvent"
    "|from the internet|open attachments|opening attachments|click links|click on links|clicking links"
)
_ITSELF = (
    "this email|this e-mail|this message|this mail|sender|diese e-mail|diese nachricht|ce message|ce courriel"
    "|cet e-mail|este correo|este mensaje|este e-mail|questa mail|questa e|questo messaggio|dit bericht"
)
_MAIL = (
    "e-?mail|mail|e-post|messag|mensa|send|absend|afsend|avs[aäe]nd|afzend|nachricht|courri|expédit|correo"
    "|remit|remet|mittent|bericht|meddel|melding|viesti|sähköpost|wiadom|nadawc|письм|отправител|сообщен"
    "|邮件|郵件|メール|메일"
)
_CAUTION = (  # the last is the marker that Proofpoint puts around its banner
    "caut|warn|attenti|attenz|atenci|atenç|achtung|vorsicht|careful|beware|alert|prudenc|precauc|cuidado|avis"
    "|avert|adverten|advars|waarschuw|voorzichtig|varning|varoitus|uwaga|ostroż|вниман|осторож|注意|警告|주의"
    "|suspic|verd[aä]cht|phish|unless|trust|recogni|legitim|security|notice|think|learn why|doubt|with care"
    "|wary|vigilan|scam|fraud|spoof|imperson"
    "|do not|don.t|never|nicht|kein|ne cli|n.ouvr"
    "|no haga|no abra|não|non cli|non apr|niet|geen|inte |ikke|не |zjqcmqryfpfpt"
)
_OTHER = (
    "click|cli[cq]|kli[ck]|attach|anh[aä]ng|important|safe|report|password|credential|verif|ссылк|влож|treat"
    "|internet|servic|any|money|gift|card|login|payment|bank|wire|transfer|staff|employ|colleag|team"
    "|this|that|these|from|origin|organi|compan|corpor|universi|institut|network|domain|system|source|address"
    "|link|open|know|content|expect|please|note|before|exercis|especial|when|with|your|have|sure|often"
    "|sent|came|come|receiv|respond|repl|request|contact|help|desk|support|secur|doubt|never|provid|inform"
    "|learn|take|care|extra|even|look|someone|button|forward|delet|confirm|caref|malicious|only|follow|been"
    "|correspond|unsolicit|unexpect|download|enter|shar|sensitiv|personal|believ|party|vigilan|stop|user|were"
    "|dies|stamm|komm|unternehm|öffn|nicht|kein|kenn|wiss|inhalt|sicher|wenn|denn|dass|oder|bitte|sind|seien"
    "|eine|vertrau|erhalt|erfahr|warum|wichtig|provien|proven|lien|ouvr|pièce|joint|moins|reconna|conna|conten"
    "|vous|votre|cette|sauf|sûr|entreprise|êtes|savoir|este|esta|haga|enlace|abra|archiv|adjunt|menos|conoz"
    "|reconoz|sepa|segur|empresa|anexo|conhe|reconhe|saiba|conteúdo|quest|apri|allegat|collegament|conosc"
    "|riconosc|sicur|aziend|meno|deze|afkomstig|niet|geen|bijlage|tenzij|herken|weet|inhoud|veilig|dett|denn"
    "|inte|ikke|länk|lenk|öppn|åpn|åbn|bilag|vedl|vedh|pochodz|otwier|załącz|это|получ|открыв|переход|организ"
)
_OUTSIDE_WORDS, _ITSELF_WORDS = _OUTSIDE.split("|"), _ITSELF.split("|")
_ASCII_OUTSIDE_WORDS = list(filter(str.isascii, _OUTSIDE_WORDS))


def between_banners(text: str) -> tuple[int, int]:
    """Return where a banner at the top of the text ends, and where one at the bottom starts."""
    start, end = 0, len(text)
    lead, last = len(text) - len(text.lstrip()), len(text.rstrip())
    top = text[lead : lead + _MAX_CHARS]
    opening = top[:_OPENING_CHARS]
    if (_says_outside(opening) or _names_itself(opening)) and (size := _size(re.findall(_LINE, top))):
        start = lead + size
    bottom = text[max(start, last - _MAX_CHARS) : last]
    if _says_outside(bottom[-_CLOSING_CHARS:]) and (size := _size(reversed(re.findall(_LINE, bottom)))):
        end = last - size
    return start, end


def is_banner_word(word: str) -> bool:
    """Whether banners commonly use this word, which is in lower case. All short words are taken to be."""
    return len(word) < 4 or bool(re.match(f"{_OUTSIDE}|{_MAIL}|{_CAUTION}|{_OTHER}", word))


def _says_outside(text: str) -> bool:
    return any(map(text.lower().__contains__, _ASCII_OUTSIDE_WORDS if text.isascii() else _OUTSIDE_WORDS))


def _names_itself(text: str) -> bool:
    return any(map(text.lower().__contains__, _ITSELF_WORDS))


def _size(lines: Iterable[str]) -> int:
    """Count the characters of the banner that these lines begin with, if they do."""
    read = banner = ""
    for written in islice(lines, _MAX_LINES):
        read, line = read + written, written.lower()
        if not re.search(r"\w", line):
            continue
        # Text without spaces has no words to count, so only its cues tell.
        words = re.findall(r"[a-zß-ӿ]{4,}", re.sub(r"\S*[@/]\S*", "", line))
        warns = re.search(_CAUTION, line)
        least = (_KNOWN_IN_WARNING if warns else _KNOWN_IN_NOTICE) * len(words)
        if not (warns or _says_outside(line)) or sum(map(is_banner_word, words)) < least:
            break
        banner = read
    is_about_mail = re.search(f"{_MAIL}|{_CAUTION}", banner.lower()) or len(banner.split()) == 1
    return len(banner) if (_says_outside(banner) or _names_itself(banner)) and is_about_mail else 0
