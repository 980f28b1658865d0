"""The table of transitions, driven by whatever a user and a server may do, in any order."""

import re
import shutil
from collections import Counter
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import get_args

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.imap_account import Mailbox, ham, spam
from support.imap_providers import Profile
from support.imap_proxy import proxy_for

import hamwise
from hamwise.imap.tracking import states
from hamwise.store.watcher.state import WatchState
from hamwise.verdict.sender_lists import lists

EXAMPLES, STEPS = 8, 25
# The model calls everything spam whatever it learns, except mail from this sender.
FRIEND = b"friend@example.org"
ANY = st.integers(0, 99)
COMMANDS = (
    *(r"UID FETCH .*BODY.PEEK\[\]", r"UID FETCH .*HEADER", r"UID FETCH \S+ \(FLAGS\)", "UID SEARCH"),
    *("UID (MOVE|COPY)", "UID STORE", "UID EXPUNGE", "EXAMINE", "SELECT", "STATUS|LIST"),
)
FAULTS = ("before", "after", "NO Not today", "NO Request is throttled.")


def test_every_state_and_trigger_is_in_the_table_and_every_state_is_reached():
    rows = states.TRANSITIONS.values()
    assert (
        set(states.TRANSITIONS) == {to for row in rows for to in row.values()} == set(get_args(states.State))
    )
    assert {trigger for row in rows for trigger in row} == set(get_args(states.Trigger))


def test_no_other_file_changes_a_state():
    changing = [
        path.name
        for path in Path(states.__file__).parents[1].rglob("*.py")
        if re.search(r"_replace\(.*\bstate=", path.read_text(encoding="utf-8"))
    ]
    assert changing == ["states.py"]


class Account(RuleBasedStateMachine):
    """Each message is one delivery. The watcher sleeps, until a rule runs it as a new process would."""

    def __init__(self, make):
        super().__init__()
        self.make, self.stack = make, ExitStack()
        self.copies = Counter()  # how many of each message the server should hold
        self.allowed = set()  # the lessons that the user's acts could justify
        self.owed = {}  # the lessons that must be there once the watcher has caught up
        self.untouched = set()  # spam that came to the inbox, and that the user has left alone
        self.unseen = set()  # mail that has come or moved since the watcher last caught up
        self.copied = set()
        self.wanted = {}  # mail that the user has rescued or flagged, and the mailbox that must keep it
        self.abroad = Counter()  # what the second account should hold
        self.has_doubt = False  # mail has come to Junk and left it again while the watcher slept
        self.spared = set()  # spam that may stay in the inbox for the user's sake, as it was sent
        self.folders = ["INBOX", "Archive"]
        self.numbers = count()

    @initialize(capabilities=st.sampled_from([None, "UIDPLUS AUTH=PLAIN"]))
    def begin(self, capabilities):
        self.mailbox, self.second = self.make(self.stack, capabilities)

    def deliver(self, raw, folder):
        self.mailbox.add(
            raw, folder=folder, date=datetime(2025, 1, 1) + timedelta(minutes=next(self.numbers))
        )
        self.copies[raw] += 1
        self.unseen.add(raw)
        if folder == "INBOX" and FRIEND not in raw:
            self.untouched.add(raw)

    def pick(self, number):
        """A message and its folder."""
        held = [(raw, folder) for folder in ("Junk", *self.folders) for raw in self.mailbox.held(folder)]
        return held[number % len(held)]

    def act(self, raw, source, target):
        """Note what a person's drag or copy may teach."""
        self.untouched.discard(raw)
        self.owed.pop(raw, None)
        self.wanted.pop(raw, None)
        self.has_doubt |= source == "Junk" and raw in self.unseen
        if target == "Junk":
            self.allowed.add((raw, "spam"))
        elif source == "Junk" or (source != "INBOX" and target == "INBOX"):
            self.allowed.add((raw, "ham"))

    def has_mail(self):
        return self.copies.total() > 0

    @rule(is_spam=st.booleans(), folder=st.sampled_from(["INBOX", "INBOX", "Junk"]))
    def mail_arrives(self, is_spam, folder):
        self.deliver(spam() if is_spam else re.sub(rb"(?m)^From: [^\r]*", b"From: " + FRIEND, ham()), folder)

    @precondition(has_mail)
    @rule(number=ANY, folder=st.sampled_from(["INBOX", "Junk"]))
    def it_arrives_again_for_another_address(self, number, folder):
        self.deliver(b"Delivered-To: %d@example.org\r\n" % next(self.numbers) + self.pick(number)[0], folder)

    @precondition(has_mail)
    @rule(number=ANY, to=ANY)
    def the_user_drags(self, number, to):
        raw, source = self.pick(number)
        targets = [name for name in ("Junk", "Junk", *self.folders) if name != source]
        target = targets[to % len(targets)]
        self.mailbox.client.move(self.mailbox.uids(source, raw)[:1], target)
        self.act(raw, source, target)
        if "Junk" in (source, target) and raw not in self.unseen | self.copied:
            self.owed[raw] = "spam" if target == "Junk" else "ham"
        if (source, target) == ("Junk", "INBOX") and self.copies[raw] == 1:
            self.wanted[raw] = self.mailbox
        self.unseen.add(raw)

    @rule(flag=st.sampled_from(["\\Answered", "\\Flagged", "$NotJunk"]))
    def mail_arrives_and_the_user_shows_that_it_is_wanted(self, flag):
        self.deliver(raw := spam(), "INBOX")
        self.mailbox.client.add_flags(self.mailbox.uids("INBOX", raw), [flag])
        self.untouched.discard(raw)
        self.wanted[raw] = self.mailbox
        self.spared.add(_sent(raw))

    @precondition(lambda self: self.copies.total() and self.mailbox.held("Junk"))
    @rule(number=ANY, with_flags=st.booleans())
    def the_user_rescues_to_the_second_account(self, number, with_flags):
        self.settle_half_made_moves()
        raw = (held := self.mailbox.held("Junk"))[number % len(held)]
        is_alone = self.copies[raw] == 1 and raw not in self.copied
        self.mailbox.drag_to_account("Junk", self.second, raw, with_flags=with_flags)
        self.act(raw, "Junk", "INBOX")
        self.copies -= Counter([raw])
        self.abroad[raw] += 1
        if is_alone:
            self.wanted[raw] = self.second

    @precondition(has_mail)
    @rule(number=ANY)
    def the_user_copies_to_the_archive(self, number):
        raw, source = self.pick(number)
        self.mailbox.client.copy(self.mailbox.uids(source, raw)[:1], "Archive")
        self.act(raw, source, "Archive")
        self.copies[raw] += 1
        self.copied.add(raw)

    @precondition(has_mail)
    @rule()
    def junk_is_emptied(self):
        self.settle_half_made_moves()
        if gone := self.mailbox.held("Junk"):
            self.mailbox.drag("Junk", "Discarded")
            self.copies -= Counter(gone)
            self.leave_junk(gone)

    @precondition(has_mail)
    @rule()
    def junk_is_renamed(self):
        self.settle_half_made_moves()
        self.leave_junk(self.mailbox.held("Junk"))
        self.folders.append(f"Old stuff {next(self.numbers)}")
        self.mailbox.rename("Junk", self.folders[-1])
        self.mailbox.client.create_folder("Junk")

    def leave_junk(self, raws):
        for raw in raws:
            self.owed.pop(raw, None)
            self.untouched.discard(raw)
            self.has_doubt |= raw in self.unseen
            self.unseen.add(raw)

    def settle_half_made_moves(self):
        """A move by COPY that was cut short has doubled a message for now, which would upset the count."""
        if self.held() != self.copies:
            self.the_watcher_catches_up()

    def held(self):
        return Counter(raw for folder in ("Junk", *self.folders) for raw in self.mailbox.held(folder))

    @precondition(has_mail)
    @rule(command=st.sampled_from(COMMANDS), fault=st.sampled_from(FAULTS), times=st.sampled_from([1, 99]))
    def the_watcher_meets_a_fault(self, command, fault, times):
        self.mailbox.proxy.spoil(command, fault, times)
        self.mailbox.watch()
        self.mailbox.proxy.reset()
        assert "A fault in hamwise" not in self.mailbox.said("problem")
        assert not self.copies - self.held(), "mail was lost"
        self.settle_half_made_moves()

    @rule()
    def the_watcher_catches_up(self):
        mailbox = self.mailbox
        mailbox.check()
        assert self.held() == self.copies, "mail was lost or doubled"
        assert Counter(self.second.held() + self.second.held("Junk")) == self.abroad
        assert all(raw in keeper.held() for raw, keeper in self.wanted.items()), "the user was overruled"
        if self.has_doubt:  # any new mail may then be what the user took out of Junk
            self.spared.update(map(_sent, self.untouched & self.unseen))
        # Deliveries of one message to several addresses share a lesson.
        relatives = {
            raw: [other for other in self.copies.keys() | self.owed.keys() if _sent(other) == _sent(raw)]
            for raw in self.copies
        }
        allowed = {(_sent(raw), label) for raw, label in self.allowed}
        in_junk = mailbox.held("Junk")
        for raw in self.copies:
            lesson = mailbox.lesson(raw)
            assert not lesson or (_sent(raw), lesson[0]) in allowed, "a lesson without a person's act"
            if raw in self.owed and len(relatives[raw]) == 1:
                assert lesson == (self.owed[raw], "stated"), "a drag was not learned"
            if raw in self.untouched and (_sent(raw), "ham") not in allowed and _sent(raw) not in self.spared:
                assert raw in in_junk, "spam was passed over"
        with closing(WatchState(mailbox.home, "mail")) as state:
            assert not [
                copy for name in ("new", "unjudged", "due", "moving") for copy in state.in_state(name)
            ]
        self.has_doubt = False
        self.unseen.clear()
        self.owed.clear()

    def teardown(self):
        with self.stack:
            if self.copies or self.abroad:
                self.the_watcher_catches_up()


def _sent(raw):
    """The message as it was sent."""
    return re.sub(rb"^(Delivered-To: .*\n)+", b"", raw)


def test_in_any_order_no_mail_is_lost_or_passed_over_and_only_a_person_teaches(server_with, home, tmp_path):
    with hamwise.open(home) as spam_filter:
        lists.add(spam_filter, "allow", [FRIEND.decode()], unverified=True)
    homes = count()

    def make(stack, capabilities):
        mailbox = Mailbox(server_with(None), shutil.copytree(home, tmp_path / f"home{next(homes)}"))
        second = Mailbox(mailbox.server, mailbox.home, name="work", beside=mailbox)
        stack.callback(lambda: (mailbox.client.logout(), second.client.logout()))
        mailbox.proxy = stack.enter_context(proxy_for(mailbox.server))
        if capabilities:
            mailbox.proxy.profile = Profile()
            mailbox.proxy.profile.capabilities = capabilities
        mailbox.configure(top="spam_cutoff = 1e-30\nham_cutoff = 1e-30", port=mailbox.proxy.port)
        mailbox.check()
        return mailbox, second

    # Shrinking a failure would take a great many runs against the server.
    quick = settings(max_examples=EXAMPLES, stateful_step_count=STEPS, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Account(make), settings=quick)
