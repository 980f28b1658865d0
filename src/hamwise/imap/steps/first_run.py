"""Learn from the mail that is already filed, and show what would have been moved.

A first run that the server hinders is not complete. It is repeated, and fetches only what it still lacks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from hamwise.filter import read
from hamwise.imap.connection.client import DELETED, FILED, UNSURE, VALUED, Flags
from hamwise.imap.connection.failures import Busy, Unreachable
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.steps.retries import GIVE_UP, folder_task
from hamwise.imap.tracking.fingerprints import identified
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.gmail_labels import keys_labelled_away
from hamwise.imap.tracking.states import after
from hamwise.mail.header import split_part
from hamwise.mail.stamp import STAMP
from hamwise.review import suspects
from hamwise.store.watcher.state import Copy
from hamwise.values import Label, Reading, opposite
from hamwise.wording import counted

MAX_FIRST_LESSONS = 500  # of each label: a good start, and about 50 MB to fetch
MAX_UNREAD = 200  # unread messages of the inbox that are judged, to show what the filter would do
_MAX_TRIED = 4  # times as many messages as are wanted are fetched, at most, in search of usable ones
_GROUP = 100  # messages that are fetched before the search decides how to go on
_STUB_FOLDER = 10  # stubs, with no real mail among them, show that a folder holds no mail
_FEW, _FEW_SHARE = 3, 0.1  # so many messages, or this share, may be refused without stopping the watcher
_MOSTLY = 0.9  # people have read nearly all that they file, and hardly any of it looks like spam

# Exchange lists calendars and contacts as folders, and serves each of their items as such a notice.
_STUB, _STUB_BYTES = b"Retrieval using the IMAP4 protocol failed", 4096
_GMAIL_RECEIVED = "-in:sent -in:drafts"


class _Sample:
    """The newest usable messages among some copies."""

    def __init__(self) -> None:
        self.readings: dict[Copy, Reading] = {}
        self.known: set[str] = set()  # the ids of those that an earlier attempt has put in the ledger
        self.refused: list[Copy] = []
        self.marked_folders: set[str] = set()  # those with mail that a watcher has junked or was unsure of

    def __len__(self) -> int:
        return len(self.readings) + len(self.known) + len(self.refused)

    def gather(self, session: Session, copies: Iterable[Copy], limit: int) -> None:
        stubs: Counter[str] = Counter()
        with_mail = {INBOX}
        newest = sorted(copies, key=lambda copy: (copy.arrived, copy.uid), reverse=True)
        usable = (copy for copy in newest if copy.folder in with_mail or stubs[copy.folder] < _STUB_FOLDER)
        tried = islice(usable, _MAX_TRIED * limit)
        while group := list(islice(tried, min(_GROUP, limit - len(self)))):
            self.known.update(session.spam_filter.labels([copy.id for copy in group if copy.id]))
            for copy, raw, flags in fetch_bodies(session, [c for c in group if c.id not in self.known]):
                if _STUB in raw[:_STUB_BYTES]:
                    stubs[copy.folder] += 1
                    continue
                with_mail.add(copy.folder)
                if flags & {FILED.lower(), UNSURE.lower()}:
                    self.marked_folders.add(copy.folder)
                if _is_filed_by_user(copy, raw, flags):
                    self.readings[identified(copy, raw)] = read(raw)
            self.refused += filter(session.retries.is_waiting, group)


def first_run(session: Session) -> None:
    """Learn the newest mail in Junk as spam, and the newest filed or read mail as ham."""
    spam, ham, unnamed, unread = samples = _Sample(), _Sample(), _Sample(), _Sample()
    inbox = _old(session, [INBOX])
    try:
        spam.gather(session, _old(session, session.folders.named("junk")), MAX_FIRST_LESSONS)
        filed = [*_archived(session, inbox), *(copy for copy in inbox if copy.was_read)]
        share = max(MAX_FIRST_LESSONS // 2, MAX_FIRST_LESSONS - len(filed))
        unnamed.gather(session, _old(session, session.folders.named("unnamed")), share)
        ham.gather(session, filed, MAX_FIRST_LESSONS - len(unnamed))
        unread.gather(session, (copy for copy in inbox if not copy.was_read), MAX_UNREAD)
    except Unreachable as error:
        # Keep what was fetched, or a server that always throttles would never let the first run end.
        _teach(session, spam.readings, ham.readings)
        raise (Busy if isinstance(error, Busy) else Unreachable)(
            f"The first run is not complete. {error}"
        ) from None

    refused = [copy for sample in samples for copy in sample.refused]
    needed = (name for name in session.folders.watched if session.folders.side(name) != "trash")
    has_all_folders = not any(session.retries.is_waiting(folder_task(name)) for name in needed)
    if _is_learned_already(session, samples):
        session.tell("note", "The model knows this mailbox already, so its old mail teaches nothing more.")
        session.state.note(ready=True)
        return
    left_out = _teach(session, spam.readings, ham.readings)
    ham.readings |= (more := _identified_as_good(session, unnamed))
    _teach(session, {}, more)
    # Nobody has filed the unread mail in the inbox, so it is ham only for want of any other.
    if (
        "ham" in session.spam_filter.status().missing
        and has_all_folders
        and not (ham.refused or unnamed.refused)
    ):
        left_out += _teach(session, {}, unread.readings)
        ham.readings, unread.readings = ham.readings | unread.readings, {}

    total = sum(map(len, samples))
    if len(refused) > max(_FEW, _FEW_SHARE * total):  # verdicts from a lopsided model could junk good mail
        raise Busy(f"The first run is not complete, so no mail is judged yet. {session.retries.problem}")
    gives_up = 2 * len(refused) < total and all(session.retries.times(copy) >= GIVE_UP for copy in refused)
    if not has_all_folders or (refused and not gives_up):
        session.tell(
            "note", "The first run is not complete, and will be repeated. New mail is judged meanwhile."
        )
        return
    if refused:
        session.state.save([after(copy, "unreadable") for copy in refused])
        session.tell(
            "note",
            f"The first run does without {counted(len(refused), 'message')} that the server keeps refusing.",
        )
    suspect_ids = _name_suspects(
        session, [*spam.readings.values(), *ham.readings.values()], spam.known | ham.known | unnamed.known
    )
    opened = [
        reading
        for copy, reading in ham.readings.items()
        if copy.folder == INBOX and reading.id in suspect_ids
    ]
    _report(session, [*left_out, *opened, *unread.readings.values()], suspect_ids)
    session.state.note(ready=True)


def _old(session: Session, folders: Iterable[str]) -> list[Copy]:
    return [copy for folder in folders for copy in session.state.in_state("old", folder)]


def _archived(session: Session, inbox: list[Copy]) -> list[Copy]:
    """Return the old mail that is archived, with each message once."""
    folders, server = session.folders, session.server
    copies = _old(session, [name for name in folders.named("kept") if name != INBOX])
    for everything in server.in_each_folder(_old(session, folders.named("all"))):
        received = server.call("gmail_search", _GMAIL_RECEIVED, None)
        labelled = _old(session, [*folders.named("sent"), *folders.named("own"), *folders.named("unnamed")])
        elsewhere = {copy.key for copy in (*inbox, *labelled)} | keys_labelled_away(session)
        copies += [copy for uid in received if (copy := everything.get(uid)) and copy.key not in elsewhere]
    return list({(copy.key, copy.size) if copy.key else copy: copy for copy in copies}.values())


def _is_filed_by_user(copy: Copy, raw: bytes, flags: Flags) -> bool:
    """Return whether a message's place speaks for the user, and not for an earlier verdict of hamwise."""
    if DELETED in flags:
        return False
    if copy.side != "junk":
        return not (copy.folder == INBOX and UNSURE.lower() in flags)
    header, _ = split_part(raw, 0, len(raw), 0)  # `split_message` would skip a stamp on the first line
    is_stamped = header.raw(STAMP.lower().encode()).startswith(b"spam")
    return not (FILED.lower() in flags or is_stamped or flags & VALUED)


def _is_learned_already(session: Session, samples: Sequence[_Sample]) -> bool:
    """Return whether the ledger has come from an earlier watcher of this mailbox, as on a new computer.

    What that watcher did not learn, it left out for a reason: it was unsure, or a rule had spared it.
    """
    ids = {reading.id for sample in samples for reading in sample.readings.values()}
    known = len(session.spam_filter.labels(ids))
    was_watched = any(sample.marked_folders for sample in samples)
    return bool(known) and (was_watched or 2 * known > len(ids)) and not session.spam_filter.status().missing


def _identified_as_good(session: Session, sample: _Sample) -> dict[Copy, Reading]:
    """Return the mail of those folders whose names say nothing, but whose contents show that it is wanted.

    Such a folder could also be a Trash, or an earlier watcher's folder for spam or unsure mail.
    """
    by_folder: dict[str, dict[Copy, Reading]] = defaultdict(dict)
    for copy, reading in sample.readings.items():
        by_folder[copy.folder][copy] = reading
    lacks_ham, has_trash = "ham" in session.spam_filter.status().missing, session.folders.named("trash")
    good: dict[Copy, Reading] = {}
    for folder, held in by_folder.items():
        labels = [verdict.label for verdict in session.spam_filter.classify_all(held.values())]
        is_read = sum(copy.was_read for copy in held) >= _MOSTLY * len(held)
        looks_good = is_read or lacks_ham or 2 * labels.count("ham") > len(held)
        has_little_spam = len(held) - labels.count("spam") >= _MOSTLY * len(held)
        if has_trash and looks_good and has_little_spam and folder not in sample.marked_folders:
            good |= {copy: held[copy] for copy, label in zip(held, labels, strict=True) if label != "spam"}
        else:
            why = "may not hold good mail" if has_trash else "may be Trash, as `trash_folder` is not set"
            session.tell("note", f'Nothing is learned from the folder "{folder}", which {why}.')
    return good


def _teach(session: Session, spam: dict[Copy, Reading], ham: dict[Copy, Reading]) -> list[Reading]:
    """Teach one batch. Leave out and return the inbox's mail that the model already knows for spam."""
    inbox = [reading for copy, reading in ham.items() if copy.folder == INBOX]
    verdicts = session.spam_filter.classify_all(inbox)
    left_out = {r.id: r for r, verdict in zip(inbox, verdicts, strict=True) if verdict.label == "spam"}
    lessons: list[tuple[Reading, Label]] = [(r, "ham") for r in ham.values() if r.id not in left_out]
    lessons += [(reading, "spam") for reading in spam.values()]
    # What is known is left alone, so that the log counts the same lessons as the report.
    known = session.spam_filter.labels([reading.id for reading, _ in lessons])
    if lessons := [(reading, label) for reading, label in lessons if known.get(reading.id) != label]:
        counts = Counter(label for _, label in lessons)
        what = f"already filed, from {counts['ham']:,} kept and {counts['spam']:,} in Junk"
        session.teach(lessons, "filed", what)
    session.state.save([*spam, *ham])
    return list(left_out.values())


def _name_suspects(session: Session, taught: list[Reading], taught_earlier: set[str]) -> set[str]:
    """Report the first run's lessons that the others contradict, such as read spam, and return their ids."""
    readings = {reading.id: reading for reading in taught}
    found = [
        suspect
        for suspect in suspects.listed(session.spam_filter)
        if not suspect.counts and (suspect.id in readings or suspect.id in taught_earlier)
    ]
    for id, label, _, _, sender, subject in found:
        reading = readings.get(id) or Reading(id, (), senders=(sender,), subject=subject)
        line = f"Suspect: filed as {label}, looks like {opposite(label)}"
        session.tell_about(reading, "suspect", line, label=label)
    if found:
        line = (
            f"{counted(len(found), 'message')} may be misfiled. Suspects do not count until you settle them"
        )
        session.tell("note", f"{line}: drag them where they belong, or run `hamwise suspects`.")
    return {suspect.id for suspect in found}


def _report(session: Session, readings: list[Reading], suspect_ids: set[str]) -> None:
    """Show which of these messages of the inbox look like spam, and say what the model still lacks."""
    spam_filter = session.spam_filter
    judged = zip(readings, spam_filter.classify_all(readings), strict=True)
    caught = [(reading, verdict) for reading, verdict in judged if verdict.label == "spam"]
    if session.options.job != "sweep":
        for reading, verdict in caught:
            if reading.id not in suspect_ids:  # those have been named already
                session.tell_verdict(reading, verdict, session.folders.junk)
        spammy = {reading.id for reading, _ in caught} | suspect_ids.intersection(r.id for r in readings)
        found = counted(len(spammy), "message")
        line = f"Old mail stays where it is. Of the recent inbox, {found} looked like spam."
        session.tell("note", line + " `hamwise watch --once --sweep` moves old spam." * bool(spammy))
    for label, count in spam_filter.status().missing.items():
        advice = "Drag spam into Junk" if label == "spam" else "Teach it with `hamwise train --ham PATH`"
        session.tell(
            "note", f"Little or nothing is junked until hamwise has learned {count} more {label}. {advice}."
        )
