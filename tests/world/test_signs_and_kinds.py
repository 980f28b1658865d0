import pytest
from support.mail import message

import hamwise
from hamwise.filter import read
from hamwise.world import signs
from hamwise.world.traits import signs_that_count, traits_of

SIGNED = "DKIM-Signature: v=1; d=sender.example; b=x\n"
LURE = "Your reward is waiting. Claim it at https://qzvkrm-prizes.com/claim"
PAGE = "Content-Type: text/html\n"


def traits(body=LURE, sender="Walmart Rewards <news@qzvkrm.com>", headers=SIGNED, subject="Hello"):
    return traits_of(read(message(body, subject, sender, headers=headers)).groups)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [signs.THROWAWAY]),
        ({"sender": "Walmart Rewards <news@qzvkrm.click>"}, [signs.THROWAWAY, signs.NEW_ENDING]),
        ({"sender": "Big Prize Team <big.prize.team@qzvkrm.com>"}, [signs.THROWAWAY, signs.MADE_UP_ADDRESS]),
        ({"sender": "WaImart <news@walmart.com>"}, [signs.DISGUISE]),
        (
            {"body": f"<p>Hello<div hidden>{' '.join(f'w{n}' for n in range(50))}</div>", "headers": PAGE},
            [signs.HIDDEN_TEXT],
        ),
        ({"sender": "Walmart Rewards <news@walmart.com>"}, []),
        ({"sender": "Ann Lee <ann@gmail.com>"}, []),
        ({"sender": "Qzvkrm Bakery <news@qzvkrm.shop>"}, []),
        ({"sender": "Quiet Zone Volunteers <news@qzvkrm.com>"}, []),
        ({"sender": "Gareth <g@fellsidecycles.shop>", "body": f"Fellside news. {LURE}"}, []),
        ({"body": f"{LURE} Find us at https://www.instagram.com/x"}, []),
        ({"body": "No link at all."}, []),
        ({"headers": "X-First: 1\nList-Post: <mailto:list@example.org>\n"}, []),
        ({"sender": '"Shop - news at shop.com" <news_at_shop_com_1@qzvkrm.com>'}, []),
    ],
)
def test_signs(changes, expected):
    assert list(traits(**changes).signs) == expected


def test_the_table_of_domains_is_not_held_against_old_mail_in_a_ledger_of_old_mail():
    assert signs_that_count(traits(headers=""), is_ham_recent=False) == ()
    assert signs_that_count(traits(headers=""), is_ham_recent=True) == (signs.THROWAWAY,)
    assert signs_that_count(traits(), is_ham_recent=False) == (signs.THROWAWAY,)


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({}, "letter"),
        ({"headers": "X-First: 1\nList-Unsubscribe: <https://example.org/u>\n"}, "newsletter"),
        ({"headers": PAGE, "body": "<table><td>Total<img src='https://example.org/a.png'>"}, "newsletter"),
        ({"headers": "X-First: 1\nList-Id: <a.example.org>\nList-Post: <mailto:a@example.org>\n"}, "letter"),
        (
            {"headers": "Content-Type: text/calendar\n", "body": "BEGIN:VCALENDAR\nEND:VCALENDAR"},
            "invitation",
        ),
        ({"sender": "MAILER-DAEMON@example.org"}, "bounce"),
        ({"sender": "Ann via Club <club@example.org>"}, "relayed"),
    ],
)
def test_kinds(changes, kind):
    assert traits(**changes).kind == kind


def test_plain_text_has_no_traits():
    assert traits_of(read(hamwise.Text("from:address:ann@qzvkrm.click " + LURE)).groups) is None
