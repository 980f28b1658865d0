"""The tables of `watch.db`: where the watcher has seen each message."""
