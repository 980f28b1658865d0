"""The steps of the watcher's round: judging, moving and learning."""
