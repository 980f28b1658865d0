"""The watcher: it files new spam on an IMAP server, and learns from the mail that the user moves.

Start with `states.py`, which explains the method. `runner.py` keeps each account connected, and
`watcher.py` runs the steps in order.
"""
