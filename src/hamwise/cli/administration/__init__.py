"""The commands that look after a home: backups, users, sender lists, access keys and the service."""
