"""The local store's SQLite file: its schema, queries, backups and repair."""
