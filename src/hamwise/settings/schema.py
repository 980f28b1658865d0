"""Every setting and its default. `docs/settings.md` describes them."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from hamwise.settings.accounts import Account
from hamwise.settings.http import History, Http
from hamwise.settings.lists import Lists
from hamwise.settings.rules import Count, Probability, Rule, between
from hamwise.settings.service import Milter, Rspamd, Service, Spamd
from hamwise.values import RARE_BELOW, EngineName, Level

_STORE = Rule(
    lambda url: url.startswith(("postgresql://", "postgres://")), "a postgresql:// URL, or left out"
)


class Bernoulli(NamedTuple):
    smoothing: Annotated[float, between(1e-9, 1000)] = 0.1
    min_messages: Annotated[int, between(1, RARE_BELOW)] = 2


class Spamstamp(NamedTuple):
    words: Count = 15
    bias: Annotated[float, between(0.001, 1000)] = 2.0
    unknown: Probability = 0.4


class Users(NamedTuple):
    layers: bool = True
    max_layers: Count = 10_000
    aliases: Mapping[str, str] = {}
    share_reports: bool = False
    max_daily_shares: Count = 50  # reports of one user; a holiday's spam fits, and a whole folder does not


class Correspondents(NamedTuple):
    enabled: bool = True
    max_entries: Count = 20_000  # for each user: two years of twenty letters a day


class Settings(NamedTuple):
    engine: EngineName = "tuned"
    prior: Probability = 0.5
    spam_cutoff: Probability = 0.0  # 0 stands for one that is not written, which hamwise then chooses
    ham_cutoff: Probability = 0.0
    world_knowledge: bool = True
    spam_flag: bool = False
    store: Annotated[str, _STORE] = ""
    max_lessons: Count = 100_000
    undo_days: Annotated[int, between(1, 36_500)] = 90
    bernoulli: Bernoulli = Bernoulli()
    spamstamp: Spamstamp = Spamstamp()
    users: Users = Users()
    lists: Lists = Lists()
    service: Service = Service()
    spamd: Spamd = Spamd()
    milter: Milter = Milter()
    rspamd: Rspamd = Rspamd()
    history: History = History()
    http: Http = Http()
    accounts: Mapping[str, Account] = {}
    keep_spam_flag: bool = False
    correspondents: Correspondents = Correspondents()
    level: Level = "balanced"

    def for_account(self, name: str) -> "Settings":
        """The settings for one IMAP account's mail. If it names its own server, only that one is believed."""
        account = self.accounts.get(name)
        return self._replace(lists=Lists(account.authserv_id)) if account and account.authserv_id else self
