"""A message's own tokens come from the message itself. The mail here is model-written."""

from urllib.parse import quote

import pytest
from support.mime import HEADER, multipart, page, part, token_groups, tokens, unseen, words

from hamwise.filter.reading import read
from hamwise.tokens.look_alikes import has_look_alikes

LURE = '<p>Jackpot <a href="https://lure.test/a/long/path">voucher</a></p>'
TABLE = (
    '<table cellpadding=0><tr><td><a href="https://good.test/"><img src="https://good.test/a"></a></table>'
)
NEWS = TABLE * 40 + "<h1>agenda</h1>"


def without_facts(raw):
    facts = ("hidden:", "part:", "attachment:", "boundary:", "order:")
    return [[token for token in group if not token.startswith(facts)] for group in token_groups(raw)]


@pytest.mark.parametrize(
    "hiding",
    [
        "<template>{}</template>",
        "<div hidden>{}</div>",
        '<div style="display:none">{}</div>',
        '<div style="visibility:hidden">{}</div>',
        '<div style="opacity:0">{}</div>',
        '<div style="max-height:0;overflow:hidden">{}</div>',
        '<div style="position:absolute;left:-9999px">{}</div>',
        '<div style="display:none"><html lang=en><body class=a><meta name=a>{}</div>',
    ],
)
def test_hidden_markup_gives_no_tokens(hiding):
    raw = HEADER + page(LURE + hiding.format(NEWS))
    assert without_facts(raw) == without_facts(HEADER + page(LURE))
    assert unseen(raw) >= {"agenda", "link:good.test"}


@pytest.mark.parametrize(
    ("kind", "other"),
    [
        ("mixed", part(NEWS, "text/html; name=a.html")),
        ("mixed", b"Content-Disposition: attachment\n" + page(NEWS)),
        ("mixed", part(HEADER + page(NEWS), "message/rfc822")),
        ("mixed", part("SUMMARY:agenda", "text/calendar")),
        ("mixed", part("agenda", "text/x-other")),
        ("related", page(NEWS)),
        ("alternative", part("agenda")),
    ],
)
def test_another_part_gives_no_tokens(kind, other):
    raw = HEADER + multipart(page(LURE), other, kind=kind)
    assert without_facts(raw) == without_facts(HEADER + page(LURE))
    assert "agenda" in unseen(raw)


@pytest.mark.parametrize(
    "quotation",
    [
        "<p>On Monday Ann wrote:<blockquote>{}</blockquote>",
        "<blockquote type=cite>{}</blockquote>",
        '<div class=gmail_quote>On Monday Ann wrote:<blockquote class="gmail_quote">{}</blockquote></div>',
        "<div><b>From:</b> Ann<br><b>Sent:</b> Monday<br><b>To:</b> Bob</div>{}",
    ],
)
def test_a_quoted_page_gives_no_tokens(quotation):
    raw = HEADER + page(LURE + quotation.format(NEWS))
    assert without_facts(raw) == without_facts(HEADER + page(LURE))
    assert unseen(raw) >= {"agenda", "link:good.test"}


@pytest.mark.parametrize(
    "quotation",
    [
        "On Monday Ann <ann@example.org>\nwrote:\n\n> agenda\n>> minutes\n",
        "-----Original Message-----\nagenda",
        "---------- Forwarded message ---------\nagenda",
        "Von: Ann\nGesendet: Montag\nAn: Bob\n\nagenda",
    ],
)
def test_a_quoted_letter_gives_no_tokens(quotation):
    raw = part("jackpot\n\n" + quotation)
    assert (words(raw), "agenda" in unseen(raw)) == ({"jackpot"}, True)


@pytest.mark.parametrize("text", [">> Click here", ">From here", "From: here\nTo: there"])
def test_what_only_resembles_a_quotation_is_the_messages_own(text):
    assert "here" in words(part("jackpot\n" + text))


def test_posing_as_an_answer_changes_no_token():
    plain = HEADER.replace(b"Re: ", b"") + part("jackpot")
    assert token_groups(
        HEADER + b"In-Reply-To: <a@b>\nReferences: <a@b>\n" + part("jackpot")
    ) == token_groups(plain)


@pytest.mark.parametrize(
    "html",
    [
        '<base href="https://lure.test/"><a href="offer">here</a>',
        '<form action="https://lure.test/"><input name=a></form>',
        '<form><button formaction="https://lure.test/">Go</button></form>',
        '<meta http-equiv=Refresh content="0; URL=https://lure.test/">',
    ],
)
def test_a_link_need_not_be_in_an_anchor(html):
    assert "link:lure.test" in tokens(page(html))


BANNERS = [
    "CAUTION: This email originated from outside of the organization. Do not click links or open "
    "attachments "
    "unless you recognize the sender and know the content is safe.",
    "[EXTERNAL EMAIL]",
    "This Message Is From an External Sender\nThis message came from outside your organization.\nReport "
    "Suspicious",
    "You don't often get email from ann@example.org. Learn why this is important",
    "WARNING: External sender. Think before you click! If in doubt, contact the Acme service desk.",
    "Security notice\nThis mail did not come from Acme. It was sent from the Internet, so treat it with "
    "care.",
    "ATTENTION: This e-mail is from an external source. Use caution before opening\nattachments or "
    "following links, "
    "and never give out your password.",
    "ACHTUNG: Diese E-Mail stammt von einem externen Absender. Öffnen Sie keine Anhänge, denen Sie nicht "
    "vertrauen.",
    "ATTENTION : ce courriel provient de l'extérieur. Ne cliquez pas sur les liens sauf si vous "
    "connaissez l'expéditeur.",
    "PRECAUCIÓN: Este correo proviene de fuera de la organización. No abra archivos adjuntos.",
    "LET OP: deze e-mail is afkomstig van buiten de organisatie. Klik niet op links.",
    "注意：此邮件来自组织外部，请勿点击链接或打开附件。",
]


@pytest.mark.parametrize("banner", BANNERS)
def test_a_gateways_banner_gives_no_tokens(banner):
    text = "Dear Bob,\nthe report is attached."
    boxed = '<table border=1><tr><td bgcolor="#ffeb9c"><b>{}</b></table>'.format(banner.replace("\n", "<br>"))
    for raw in (part(f"{banner}\n\n{text}"), part(f"{banner}\n{text}"), part(f"{text}\n\n{banner}")):
        assert token_groups(HEADER + raw) == token_groups(HEADER + part(text))
    for html in (boxed + LURE, LURE + boxed):
        assert token_groups(HEADER + page(html)) == token_groups(HEADER + page(LURE))


def test_a_warning_at_the_top_need_not_say_outside():
    banner = "NOTICE: This message was not sent by anyone at Acme. Be wary of requests for money."
    assert words(part(f"{banner}\n\nHello")) == {"hello"}


def test_a_lure_cannot_hide_in_a_banner():
    short = "CAUTION: external email. Do not click links or open attachments, claim your jackpot."
    assert unseen(part(short)) == {"claim", "jackpot"}
    assert "jackpot" in words(part("External email: claim today the jackpot, casino bonus, lottery prize."))


@pytest.mark.parametrize(
    "text", ["The external disk is mounted when the message comes.", "Click here for outside furniture deals"]
)
def test_a_letter_about_something_outside_is_no_banner(text):
    assert "the" in words(part(text + " the"))


@pytest.mark.parametrize(
    "tag",
    [
        "[EXT]",
        "EXTERNAL:",
        "[External Email]",
        "[EXTERN]",
        "[Spamverdacht]",
        "*EXT*",
        "{Externe}",
        "Re: [EXT] Re:",
        "EXT -",
        "[EXTERNAL] -",
        "[External Email] -",
        "**EXTERNAL**",
        "[CAUTION: External Sender]",
        "[Suspected Phishing]",
        "(External)",
        "【外部】",
    ],
)
def test_a_gateways_tag_gives_no_tokens(tag):
    assert token_groups(f"Subject: {tag} Minutes\n\n".encode()) == token_groups(b"Subject: Minutes\n\n")


def test_a_new_kind_of_tag_does_not_change_an_id():
    assert read(b"Subject: [EXT] Minutes\n\n").id == "4b63054ea8076613b5c684090cb662c5"


@pytest.mark.parametrize(
    "wrapper",
    [
        "https://link.edgepilot.com/s/a/b?u={}",
        "https://eur01.safelinks.protection.outlook.com/?url={}&amp;data=" + "x" * 300,
        "https://imss-ctp.trendmicro.com:443/wis/clicktime/v1/query?url={}&amp;umid=1",
    ],
)
def test_a_rewritten_link_gives_the_tokens_of_the_real_one(wrapper):
    url = "https://lure.test/a/long/path"
    rewritten = LURE.replace(url, wrapper.format(quote(url, safe="")))
    assert token_groups(HEADER + page(rewritten)) == token_groups(HEADER + page(LURE))


def test_a_rewritten_link_that_names_no_site_is_no_clue():
    raw = page('<a href="https://url.uk.m.mimecastprotect.com/s/abc">www.example.org</a>')
    assert not [token for token in tokens(raw) if token.startswith("link:") and "example" not in token][1:]


@pytest.mark.parametrize(
    "name", ["WaImart", "C0STC0", "$1OO", "PayPaI", "NetfIix", "PRlME", "Amaz0n", "Wa1mart", "Pаypal", "𝐁𝐚𝐧𝐤"]
)
def test_look_alike_letters_are_a_clue(name):
    assert tokens(f"From: {name} <a@b.test>\nSubject: Your {name} gift\n\n".encode()) >= {
        "from:disguised",
        "subject:letters:disguised",
    }


def test_honest_names_and_codes_have_no_look_alikes():
    honest = (
        "McDonald iPhone OpenAI B2B H2O i2c AST2600 LinkedIn McIntyre userId eth0 sha1sum X0KQ7Z Привет III"
    )
    assert not [word for word in honest.split() if has_look_alikes(word)]
