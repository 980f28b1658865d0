"""Parse raw mail, compute its identity, and stamp it with a verdict. Nothing here raises on bad mail.

A group that is repeated possessively is written `(?>...)*+` here, never `(?:...)*+`. Before Python 3.11.5, as
in Debian 12, the second form keeps what a failed round has consumed.
"""
