"""Which domains are well known, and which give addresses to the public. No network is used.

Both functions take a registrable domain, as `mail.domains.site_of` returns it. The tables beside this file
are made by `scripts/make_domain_tables.py`, and `NOTICE` credits their sources.

The established domains are in a blocked Bloom filter: all the bits of a domain lie in one block, so a look-up
reads 64 bytes of the file. It never misses a listed domain, and takes about one other in 1,000 for a listed
one. Many honest small sites are not listed, and a listed name says nothing of who really sent a message.
"""

import os
from functools import cache, lru_cache
from hashlib import blake2b

ESTABLISHED_FILE = os.path.join(os.path.dirname(__file__), "established_domains.bloom")
FREE_MAIL_FILE = os.path.join(os.path.dirname(__file__), "free_mail_domains.txt")

BLOCK_BYTES = 64
BLOCKS = 24_000  # about 16 bits for each domain
_BITS_SET = 8  # for each domain; this gives the fewest false matches at that size


@lru_cache(maxsize=4096)
def is_established(site: str) -> bool:
    """Whether the domain has one of the world's million most visited web sites, and is one owner's to use.

    A domain under which anyone can have a name or an address, such as `onmicrosoft.com` or `gmail.com`, is
    not established.
    """
    block, bits = place_of(site)
    with open(ESTABLISHED_FILE, "rb", buffering=0) as file:
        file.seek(block * BLOCK_BYTES)
        return int.from_bytes(file.read(BLOCK_BYTES)) & bits == bits


def is_free_mail(site: str) -> bool:
    """Whether a mail or internet provider gives the public lasting addresses at the domain."""
    return site in _free_mail()


def place_of(site: str) -> tuple[int, int]:
    """Return the number of the domain's block in the Bloom filter, and the mask of its bits in that block."""
    hashed = int.from_bytes(blake2b(site.encode(errors="replace"), digest_size=16).digest())
    hashed, block = divmod(hashed, BLOCKS)
    bits = 0
    for _ in range(_BITS_SET):
        hashed, bit = divmod(hashed, 8 * BLOCK_BYTES)
        bits |= 1 << bit
    return block, bits


@cache
def _free_mail() -> frozenset[str]:
    with open(FREE_MAIL_FILE, "rb") as file:
        return frozenset(file.read().decode().split())
