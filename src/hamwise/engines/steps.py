"""The links of a chain that belong to no one token: the name of each, and what it means."""

from hamwise.engines.chain import ABSENT, WITHHELD
from hamwise.engines.tuned import BALANCE, CLUE_LIMIT, GOOD_WORDS_LIMIT, LAYER
from hamwise.engines.unseen_words import UNSEEN

MEANINGS = {
    ABSENT: "What it means that the message lacks the other words that hamwise has seen.",
    WITHHELD: "These are not listed, as they could tell you something of other people's mail.",
    BALANCE: "Where a message starts if nothing in it is known, given the lessons taught so far.",
    CLUE_LIMIT: "No single clue may junk a message, so the strongest are cut back.",
    GOOD_WORDS_LIMIT: "Anyone can paste in good words, so they count only so far.",
    LAYER: "Where your own lessons are sure, they overrule the site's. Where they are not, they count less.",
    UNSEEN: "What is not the message itself can count against it, but never for it.",
}
