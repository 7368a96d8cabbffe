"""The store's schema, as forward-only steps. A released step is never changed: add another.

Changing how rows are derived from the journal (`projection.py`) needs a step too, even an empty
one: the derived tables are rebuilt after every upgrade.
"""

from __future__ import annotations

_FIRST = (
    """CREATE TABLE journal (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        type TEXT NOT NULL,
        at TEXT NOT NULL,
        actor TEXT NOT NULL,
        via TEXT NOT NULL,
        data TEXT NOT NULL,
        item TEXT,
        version INTEGER NOT NULL,
        subject TEXT,
        action TEXT,
        origin TEXT
    )""",
    "CREATE INDEX journal_by_item ON journal (item) WHERE item IS NOT NULL",
    "CREATE INDEX journal_by_type ON journal (type) WHERE item IS NULL",
    "CREATE INDEX journal_by_subject ON journal (subject) WHERE subject IS NOT NULL",
    "CREATE INDEX journal_by_action ON journal (action) WHERE action IS NOT NULL",
    "CREATE INDEX journal_actions ON journal (seq) WHERE action IS NOT NULL",
    """CREATE TRIGGER journal_is_never_changed BEFORE UPDATE ON journal
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END""",
    """CREATE TRIGGER journal_is_never_cut BEFORE DELETE ON journal
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END""",
    "CREATE TABLE texts (seq INTEGER PRIMARY KEY REFERENCES journal, text TEXT NOT NULL)",
    # Derived from the journal. `n` is the seq of the item's first entry.
    """CREATE TABLE items (
        n INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        status TEXT NOT NULL,
        load_bearing INTEGER NOT NULL,
        vouched TEXT,
        confirmed_by TEXT,
        from_team INTEGER NOT NULL,
        doubt TEXT,
        client TEXT,
        session TEXT,
        branch TEXT,
        changed REAL NOT NULL,
        last_said TEXT NOT NULL,
        replaced_by TEXT,
        queue_rank REAL,
        queue_until TEXT,
        shelf TEXT,
        weight REAL NOT NULL,
        shared INTEGER NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL
    )""",
    """CREATE INDEX items_in_queue ON items (queue_rank, n, queue_until, id)
        WHERE queue_rank IS NOT NULL""",
    "CREATE INDEX items_on_shelf ON items (shelf, weight DESC, n) WHERE shelf IS NOT NULL",
    "CREATE INDEX items_by_status ON items (status, vouched)",
    "CREATE INDEX items_by_session ON items (session) WHERE session IS NOT NULL",
    """CREATE VIRTUAL TABLE item_words USING fts5(
        title, body, tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    """CREATE TABLE wordings (
        fingerprint TEXT NOT NULL, n INTEGER NOT NULL, PRIMARY KEY (n, fingerprint)
    ) WITHOUT ROWID""",
    "CREATE INDEX wordings_by_fingerprint ON wordings (fingerprint)",
    """CREATE TABLE conflicts (
        item TEXT NOT NULL, other TEXT NOT NULL, PRIMARY KEY (item, other)
    ) WITHOUT ROWID""",
    "CREATE INDEX conflicts_by_other ON conflicts (other)",
    # Counting rows takes time in proportion to them, which a hook does not have.
    "CREATE TABLE tallies (name TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE INDEX items_leaving_queue ON items (queue_until) WHERE queue_until IS NOT NULL",
    # Reading positions and the like: state of this machine, not memory.
    "CREATE TABLE local_state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE read_turns (key TEXT PRIMARY KEY) WITHOUT ROWID",
    # Entries that left for a team's server, and whether it is known to hold them now.
    "CREATE TABLE sent_entries (id TEXT PRIMARY KEY, held INTEGER NOT NULL) WITHOUT ROWID",
)

_SECOND = (
    "ALTER TABLE items ADD COLUMN extractor TEXT",
    # The scope. `paths` and `commands` are JSON arrays, and NULL rather than empty.
    "ALTER TABLE items ADD COLUMN paths TEXT",
    "ALTER TABLE items ADD COLUMN commands TEXT",
    "ALTER TABLE items ADD COLUMN on_branch TEXT",
    "ALTER TABLE items ADD COLUMN expires TEXT",
    "ALTER TABLE items ADD COLUMN personal INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE items ADD COLUMN guard INTEGER NOT NULL DEFAULT 0",
    # SQLite uses a partial index only for a query that repeats its condition.
    """CREATE INDEX items_with_paths_or_commands ON items (id, shelf, paths, commands, guard)
        WHERE paths IS NOT NULL OR commands IS NOT NULL""",
    "CREATE INDEX items_on_branch ON items (on_branch) WHERE on_branch IS NOT NULL",
    """CREATE INDEX items_for_a_time ON items (on_branch, expires, shelf)
        WHERE on_branch IS NOT NULL OR expires IS NOT NULL""",
    # Derived: how often an item was told, was cited and held a call.
    """CREATE TABLE uses (
        item TEXT NOT NULL, use TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (item, use)
    ) WITHOUT ROWID""",
    # Set while an item is only what a file says: see checkout.py.
    "ALTER TABLE items ADD COLUMN source TEXT",
    """CREATE TABLE checkouts (
        root BLOB PRIMARY KEY,
        stamp INTEGER NOT NULL,
        version TEXT NOT NULL,
        counts TEXT NOT NULL,
        gone TEXT NOT NULL,
        watched BLOB NOT NULL
    )""",
    # `twin` is the item of this person's that stands for the file's `item`. `fingerprint` is of
    # the title, and `words` of the whole wording.
    """CREATE TABLE checkout_files (
        root BLOB NOT NULL,
        path BLOB NOT NULL,
        source TEXT NOT NULL,
        precedence INTEGER NOT NULL,
        stamp INTEGER NOT NULL,
        fault TEXT,
        item TEXT,
        twin TEXT,
        key TEXT,
        fingerprint TEXT,
        words TEXT,
        shown INTEGER
    )""",
    "CREATE INDEX checkout_files_by_path ON checkout_files (root, path)",
    "CREATE INDEX checkout_files_by_item ON checkout_files (item, root, shown)",
    "CREATE INDEX checkout_files_by_twin ON checkout_files (twin)",
    "CREATE INDEX checkout_files_by_key ON checkout_files (key)",
    "CREATE INDEX checkout_files_by_fingerprint ON checkout_files (fingerprint)",
    "CREATE INDEX checkout_faults ON checkout_files (root, path) WHERE fault IS NOT NULL",
    # Derived: the turns that forgotten items came from. Reading them again brings nothing back.
    "CREATE TABLE forgotten_turns (key TEXT PRIMARY KEY) WITHOUT ROWID",
)

# In `scope_keys`, before the name of a program. No name in a path has a slash.
COMMAND_KEY = "/"

# `items.paths` now also holds the paths that a rename replaced, `replaced_by` also the item that it
# was merged into, and `guard` is 2 for one that asks.
_THIRD = (
    # For a line of an instruction file: the clients that load it, and whether it holds everywhere.
    "ALTER TABLE checkout_files ADD COLUMN loaded_by TEXT",
    "ALTER TABLE checkout_files ADD COLUMN is_general INTEGER",
    "CREATE INDEX checkout_lines ON checkout_files (root) WHERE source = 'instructions'",
    "UPDATE checkouts SET stamp = 0",
    "ALTER TABLE uses ADD COLUMN last TEXT",
    # Derived: the words under which a hook finds an item's paths and commands.
    """CREATE TABLE scope_keys (
        key TEXT NOT NULL, n INTEGER NOT NULL, PRIMARY KEY (key, n)
    ) WITHOUT ROWID""",
    "CREATE INDEX scope_keys_by_item ON scope_keys (n)",
    "CREATE INDEX items_with_guards ON items (n) WHERE guard",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_FIRST, _SECOND, _THIRD)
