"""The three places that can hold tables: a SQLite file, a PostgreSQL server, and memory."""
