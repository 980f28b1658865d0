"""The kinds of HTML element that the standard's rules for nesting refer to. `tree` applies the rules."""

from hamwise.mail.html.tags import RAW_TEXT


def names(text: str) -> frozenset[str]:
    """Return the set of names that are written in `text` with spaces between them."""
    return frozenset(text.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form header hgroup hr li listing main menu nav ol p plaintext pre search section summary ul xmp"
)
ROW_GROUPS = names("tbody tfoot thead")
CELLS = names("caption td th")
ROWS = ROW_GROUPS | {"table", "tr"}  # these hold no text of their own
TABLE_PARTS = CELLS | ROW_GROUPS | {"col", "colgroup", "tr"}
VOID = names("area base basefont bgsound br embed frame hr img input keygen link meta param source track wbr")
FORMATTING = names("a b big code em font i nobr s small strike strong tt u")
FOREIGN = names("math svg")
HTML_IN_FOREIGN = names("desc foreignobject mi mn mo ms mtext")
ENDS_FOREIGN = HEADINGS | names(
    "b big blockquote body br center code dd div dl dt em embed head hr i img li listing menu meta nobr ol "
    "p pre ruby s small span strike strong sub sup table tt u ul var"
)
# An end tag cannot close anything outside the nearest of these.
SCOPE = CELLS | HTML_IN_FOREIGN | names("applet body marquee object select table template")
SPECIAL = (BLOCKS | SCOPE | TABLE_PARTS | {"button", "noscript"}) - {"dialog"}
PARAGRAPH_SCOPE = SCOPE | {"button"}
TABLE_SCOPE = names("body table template")
ITEM_SCOPE = SPECIAL - {"address", "div", "p"}
END_SCOPES = {
    **dict.fromkeys(SPECIAL | {"dialog"}, SCOPE),
    **dict.fromkeys(TABLE_PARTS | {"table"}, TABLE_SCOPE),
    "li": SCOPE | {"ol", "ul"},
    "p": PARAGRAPH_SCOPE,
    "template": names("body"),
}
# A start tag of each name closes an open element of these names, unless one of those is nearer.
CLOSES = {
    "li": (names("li"), ITEM_SCOPE),
    "dd": (names("dd dt"), ITEM_SCOPE),
    "dt": (names("dd dt"), ITEM_SCOPE),
    "button": (names("button"), SCOPE),
    "option": (names("option"), SPECIAL),
    "table": (names("table"), CELLS | {"body", "template"}),
}
HAS_RULES = BLOCKS | TABLE_PARTS | RAW_TEXT | FOREIGN | {*CLOSES, "a", "body", "head", "html"}
PLAIN_BLOCKS = BLOCKS - HEADINGS - {"dd", "dt", "form", "hr", "li", "xmp"}
# What can be opened directly inside each of these, with nothing to close or imply first.
FITS = {
    "table": ROW_GROUPS,
    **dict.fromkeys(ROW_GROUPS, names("tr")),
    "tr": names("td th"),
    **dict.fromkeys(("body", "td", "th"), PLAIN_BLOCKS | {"a", "table"}),
}
