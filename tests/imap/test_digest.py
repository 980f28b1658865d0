"""The morning digest, which the watcher puts in the inbox."""

from email import message_from_bytes

from support.imap_account import ham, spam


def digests(mailbox):
    mailbox.client.select_folder("INBOX")
    found = mailbox.client.fetch(mailbox.client.search(["SUBJECT", "hamwise:"]), ["BODY.PEEK[]"])
    return [message_from_bytes(items[b"BODY[]"])["Subject"].split(" since")[0] for items in found.values()]


def test_there_is_one_on_each_morning_after_something_was_junked(mailbox, days_pass):
    mailbox.configure(digest=True)
    mailbox.check()
    mailbox.add(spam(), spam(), ham())
    mailbox.check()
    days_pass(1.1)
    mailbox.check(dry_run=True)
    assert digests(mailbox) == []
    mailbox.proxy.spoil("APPEND", "NO Over quota")
    assert not mailbox.watch()
    for _ in range(2):
        mailbox.check()
        mailbox.check()
        assert digests(mailbox) == ["hamwise: 2 messages junked"]
        days_pass(4)
    assert (len(mailbox.held("Junk")), mailbox.batches()) == (2, 0)
