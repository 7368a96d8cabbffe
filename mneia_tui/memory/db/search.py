"""Full-text search over items, ranked by BM25. Light enough for a hook."""

from __future__ import annotations

from mneia_tui.text import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

MAX_TERMS = 48
# For `where`: the confirmed items that are more than what a file says.
CONFIRMED_HERE = "source IS NULL AND shelf IN ('rule', 'confirmed')"
# A term in more items than this says little, and scoring it costs time in proportion.
_COMMON = 400

_RANKED = (
    "SELECT rowid AS n, -bm25(item_words, 2.0, 1.0) AS score FROM item_words"
    " WHERE item_words MATCH ? ORDER BY score DESC, n DESC LIMIT ?"
)


def match(
    db: sqlite3.Connection,
    text: str,
    limit: int,
    where: str = "1",
    values: Sequence[object] = (),
) -> list[sqlite3.Row]:
    """Rows of `items` that share a word with `text`, best first, each with a `score`."""
    quoted = [_quote(term) for term in words.query_terms(text)[:MAX_TERMS]]
    return _ranked(db, " OR ".join(quoted), limit, where, values) if quoted else []


def match_as_typed(
    db: sqlite3.Connection, text: str, limit: int, where: str = "1", values: Sequence[object] = ()
) -> list[sqlite3.Row]:
    """Rows that hold every word, the last perhaps unfinished; with none, `match_quickly`'s."""
    terms = words.unstemmed_terms(text)[:MAX_TERMS]
    if not terms:
        return []
    whole = map(_quote, words.query_terms(" ".join(terms[:-1])))
    last = _quote(terms[-1]) + ("" if text[-1].isspace() else "*")
    if (stem := words.stemmed(terms[-1])) != terms[-1]:
        last = f"({last} OR {_quote(stem)})"
    query = " AND ".join([*whole, last])
    # Scoring costs time for each match, and says little while there are so many.
    if len(newest := _newest(db, query, 2 * limit, where, values)) > limit:
        return newest[:limit]
    return _ranked(db, query, limit, where, values) or match_quickly(db, text, limit, where, values)


def match_quickly(
    db: sqlite3.Connection, text: str, limit: int, where: str = "1", values: Sequence[object] = ()
) -> list[sqlite3.Row]:
    """Like `match`, at a cost that does not grow with the store: common terms are left out."""
    counts = {
        term: _count(db, term) for term in map(_quote, words.query_terms(text)[: 2 * MAX_TERMS])
    }
    present = sorted((term for term in counts if counts[term]), key=counts.__getitem__)
    rare, postings = [], 0
    for term in present:
        postings += counts[term]
        if counts[term] >= _COMMON or postings > 3 * _COMMON:
            break
        rare.append(term)
    rows = _ranked(db, " OR ".join(rare), limit, where, values) if rare else []
    if common := present[len(rare) :][:8]:
        # Words that are common one by one can still be telling together.
        found = {row["n"] for row in rows}
        together = _newest(db, " AND ".join(common), limit, where, values)
        rows += [row for row in together if row["n"] not in found]
    return rows


def holders(db: sqlite3.Connection, term: str) -> tuple[list[int], set[int]]:
    """The `n` of the items with a term, and of those with it in the title. Empty if it's common."""
    query = "SELECT rowid FROM item_words WHERE item_words MATCH ?"
    if not 0 < _count(db, _quote(term)) < _COMMON:
        return [], set()
    anywhere = [row[0] for row in db.execute(query, (_quote(term),))]
    return anywhere, {row[0] for row in db.execute(query, (f"title : {_quote(term)}",))}


def _quote(term: str) -> str:
    return f'"{term}"'


def _count(db: sqlite3.Connection, term: str) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM item_words WHERE item_words MATCH ? LIMIT ?)"
    count: int = db.execute(query, (term, _COMMON)).fetchone()[0]
    return count


def _ranked(
    db: sqlite3.Connection, query: str, limit: int, where: str, values: Sequence[object]
) -> list[sqlite3.Row]:
    # Filtering a generous top is far cheaper than joining every match, and nearly always enough.
    top = 3 * limit + 50
    sql = (
        f"SELECT items.*, score, ({where}) AS wanted FROM ({_RANKED}) JOIN items USING (n)"
        " ORDER BY score DESC, n DESC"
    )
    rows = db.execute(sql, (*values, query, top)).fetchall()
    wanted = [row for row in rows if row["wanted"]]
    if len(wanted) >= limit or len(rows) < top:
        return wanted[:limit]
    sql = (
        f"SELECT items.*, score FROM ({_RANKED}) JOIN items USING (n) WHERE {where}"
        " ORDER BY score DESC, n DESC LIMIT ?"
    )
    return db.execute(sql, (query, -1, *values, limit)).fetchall()


def _newest(
    db: sqlite3.Connection, query: str, limit: int, where: str, values: Sequence[object]
) -> list[sqlite3.Row]:
    sql = (
        "SELECT items.*, 1.0 AS score FROM (SELECT rowid AS n FROM item_words WHERE item_words"
        f" MATCH ? ORDER BY rowid DESC LIMIT ?) JOIN items USING (n) WHERE {where} ORDER BY n DESC"
    )
    return db.execute(sql, (query, limit, *values)).fetchall()
