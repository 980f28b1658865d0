"""An account's settings: the known providers, where its password is kept, and adding a new one."""
