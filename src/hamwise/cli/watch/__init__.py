"""`hamwise watch`: set up an IMAP account, and run the watcher."""
