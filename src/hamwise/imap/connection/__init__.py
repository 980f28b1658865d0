"""Talking to an IMAP server: logging in, the commands that the watcher sends, and how they fail."""
