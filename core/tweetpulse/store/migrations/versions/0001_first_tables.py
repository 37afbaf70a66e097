"""The first tables."""

import uuid
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Boolean, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def _create(
    name: str,
    key: dict[str, Any],
    required: dict[str, Any] | None = None,
    optional: dict[str, Any] | None = None,
    **options: Any,
) -> sa.Table:
    return op.create_table(
        name,
        *(sa.Column(column, kind, primary_key=True, autoincrement=False) for column, kind in key.items()),
        *(sa.Column(column, kind, nullable=False) for column, kind in (required or {}).items()),
        *(sa.Column(column, kind) for column, kind in (optional or {}).items()),
        **options,
    )


def upgrade() -> None:
    state = _create("state", {"id": Text}, {"changes": BigInteger, "last_seq": BigInteger})
    op.bulk_insert(state, [{"id": uuid.uuid4().hex, "changes": 0, "last_seq": 0}])

    _create(
        "posts",
        {"seq": BigInteger().with_variant(Integer(), "sqlite")},
        dict.fromkeys(["key", "source", "text", "lang", "label"], Text)
        | dict.fromkeys(["import_id", "version"], BigInteger)
        | dict.fromkeys(["reply", "retweet"], Boolean),
        dict.fromkeys(["id", "platform", "author", "author_id", "link"], Text)
        | dict.fromkeys(["created_at", "likes", "reposts", "replies"], BigInteger)
        | dict.fromkeys(["negative", "neutral", "positive"], Double),
    )
    op.create_index("posts_by_key", "posts", ["key"], unique=True)
    op.create_index("posts_by_time", "posts", ["created_at"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE post_search USING fts5"
            "(tokens, content='', columnsize=0, detail=none, tokenize=\"ascii tokenchars '@#_&'''\")"
        )
    else:
        op.execute("CREATE TABLE post_search (seq BIGINT PRIMARY KEY, tokens TEXT NOT NULL)")
        op.execute(
            "CREATE INDEX post_search_by_token ON post_search USING gin (string_to_array(tokens, ' '))"
        )
    _create("deletions", {"key": Text}, optional={"expires_at": BigInteger})
    op.create_index("deletions_by_expiry", "deletions", ["expires_at"])

    cell: dict[str, Any] = {"topic_id": Integer, "span": BigInteger, "bucket": BigInteger}
    cell |= {"lang": Text, "source": Text, "label": Text, "retweet": Boolean}
    _create("post_counts", cell, {"posts": BigInteger}, sqlite_with_rowid=False)
    _create("term_counts", cell | {"change": BigInteger}, {"packed": LargeBinary})
    _create("terms", {"id": Integer}, {"term": Text})
    op.create_index("terms_by_term", "terms", ["term"], unique=True)

    _create(
        "imports",
        {"id": BigInteger},
        {"name": Text, "line": BigInteger, "finished": Boolean, "updated_at": BigInteger},
        {"fingerprint": Text},
    )
    _create("outcomes", {"import_id": BigInteger, "outcome": Text}, {"rows": BigInteger})
    _create(
        "rejects",
        {"digest": Text},
        {"import_id": BigInteger, "place": Text, "line": BigInteger, "reason": Text, "raw": Text},
    )
    _create("cursors", {"name": Text}, {"position": BigInteger})
    _create("model_files", {"lang": Text, "name": Text}, {"data": LargeBinary})
    _create(
        "processors",
        {"id": Text},
        {"seen_at": BigInteger, "posts_per_second": Double, "behind_seconds": Double},
        {"stored_at": BigInteger},
    )

    _create("topics", {"id": Integer}, {"name": Text, "query": Text})
    op.create_index("topics_by_name", "topics", ["name"], unique=True)
    _create("post_topics", {"topic_id": Integer, "seq": BigInteger}, sqlite_with_rowid=False)
    _create("corrections", {"key": Text}, {"label": Text, "made_at": BigInteger})
    _create("coverage", {"source": Text, "topic_id": Integer, "since": BigInteger}, {"until": BigInteger})
