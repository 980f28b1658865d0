"""The mathematics. Engines do no I/O and know nothing of mail: tokens and counts go in, a chain comes out."""

from collections.abc import Callable

from hamwise.engines.bernoulli import BernoulliEngine
from hamwise.engines.interface import Engine
from hamwise.engines.spamstamp import SpamstampEngine
from hamwise.engines.tuned import TunedEngine
from hamwise.errors import InputError
from hamwise.settings import Settings

_ENGINES: dict[str, Callable[[Settings], Engine]] = {
    "tuned": lambda settings: TunedEngine(),
    "bernoulli": lambda settings: BernoulliEngine(settings.bernoulli),
    "spamstamp": lambda settings: SpamstampEngine(settings.spamstamp),
}


def engine_named(name: str, settings: Settings) -> Engine:
    if name not in _ENGINES:
        raise InputError(f"There is no engine {name!r}. Choose from {', '.join(_ENGINES)}.")
    return _ENGINES[name](settings)
