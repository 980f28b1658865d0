"""Check that a listener answers in its protocol, for `hamwise doctor`."""

from hamwise.errors import SettingsError
from hamwise.serve import addresses, milter_wire
from hamwise.serve.counters import FrontEnd

_TIMEOUT = 10.0  # seconds
_EXCHANGES = {  # what to send, what the answer must contain, and at which offset
    "spamd": (b"PING SPAMC/1.5\r\n\r\n", b"SPAMD/1.5 0 PONG", 0),
    "milter": (milter_wire.options(milter_wire.VERSION, 0x1FF, 0), b"O", milter_wire.LENGTH_BYTES),
    "rspamd": (b"GET /ping HTTP/1.0\r\n\r\n", b"HTTP/1.1 200", 0),
    "http": (b"HEAD / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", b"HTTP/1.", 0),
}


def probe(kind: FrontEnd, address: str) -> str:
    """Return "" if every address in `address` answers, or else one line that says what is wrong."""
    return next(filter(None, (_ask(kind, one) for one in addresses.split(address))), "")


def _ask(kind: FrontEnd, address: str) -> str:
    question, expected, at = _EXCHANGES[kind]
    try:
        with addresses.connect(address, _TIMEOUT) as client, client.makefile("rb") as answers:
            client.sendall(question)
            answer = answers.read(at + len(expected))
    except SettingsError as error:
        return str(error)
    except TimeoutError:
        return f"{address} gave no answer in {_TIMEOUT:.0f} seconds."
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        return f"Cannot reach {address}: {cause}. Is `hamwise serve` running?"
    return "" if answer[at:] == expected else f"What listens on {address} does not speak {kind}."
