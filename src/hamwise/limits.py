"""Bounds on what is read. `docs/settings.md` lists them for users."""

KIB = 1024
MIB = 1024 * KIB
DAY = 86_400  # seconds

MAX_MESSAGE_BYTES = 256 * MIB  # read from a mailbox; spamc's own ceiling, and ten times Gmail's

# A message past one of these is judged on what was read, with a `limit:` token that says so.
MAX_HEADER_BYTES = 256 * KIB  # all headers of a message and its parts; Postfix allows 100 KB for one field
MAX_FIELD_BYTES = 4 * KIB  # one header field; what follows is more recipients or more signature
MAX_DEPTH = 20  # nested MIME parts; a forward of a forward of a newsletter has about 8
MAX_SEARCH_AGAIN_BYTES = 48 * MIB  # each level of nesting searches its bytes again; Gmail sends 35 MB
MAX_PARTS = 500  # a hundred attached messages fit
MAX_PART_BYTES = 512 * KIB  # of one text part; Gmail clips what it shows at 102 KB
MAX_TEXT_BYTES = 1 * MIB  # of all text parts together
MAX_LONG_TEXT_BYTES = 4 * MIB  # of text parts over their share, searched for padding that can be dropped
MAX_CONTAINER_BYTES = 32 * MIB  # of signed, TNEF and encoded messages, which are decoded to be opened
MAX_PDFS = 3  # read of one message; `mail/containers/pdf.py` has the limits on reading them
MAX_PDF_BYTES = 8 * MIB  # of one, as it is sent; a PDF cannot be read in part
MAX_TAGS = 12_000  # HTML tags; all but 2 of 3,538 real pages had under 4,000
MAX_STYLE_RULES = 2_000  # the most in 1,055 real pages was 819
MAX_PAGE_STEPS = 400_000  # of work on HTML and CSS (`mail/html/budget.py`); real pages took up to a fifth
MAX_LINKS = 500
MAX_GROUP_TOKENS = 3_000  # in each of a message's groups of tokens

MAX_TOKEN_CHARS = 80  # a longer token is cut; nearly any address fits
MAX_HEADER_SEARCH_BYTES = 10 * MIB  # a header is taken to end here; Exim refuses one over 1 MB

MAX_SETTINGS_BYTES = 4 * MIB  # room for 50,000 aliases
MAX_USER_CHARS = 320  # the longest mail address
