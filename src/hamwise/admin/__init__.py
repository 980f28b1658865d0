"""Looking after a home: health checks, users, access keys and backups."""
