"""What topics, live sources, undoing and corrections need."""

import polars as pl
import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Text

from tweetpulse.store import bulk
from tweetpulse.store.dictionary import Dictionary
from tweetpulse.store.migrations.tables import create
from tweetpulse.text.tokens import tokens

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, columns in {
        "state": {"purged_at_change": BigInteger},
        "posts": dict.fromkeys(["extra", "delivered_for", "model_label"], Text),
        "deletions": {"before": BigInteger},
        "imports": {"options": Text, "part": BigInteger},
        "topics": {"own_accounts": Text, "pending_below": BigInteger},
    }.items():
        for name, kind in columns.items():  # type: ignore[attr-defined]
            op.add_column(table, sa.Column(name, kind))
    op.execute("CREATE INDEX edited_posts ON posts (id) WHERE version > 0")
    op.execute("CREATE INDEX bluesky_posts ON posts (author_id) WHERE platform = 'bluesky'")
    create("also_imported", {"key": Text, "import_id": BigInteger}, sqlite_with_rowid=False)
    create("correction_steps", {"step": BigInteger, "key": Text}, optional={"label": Text})
    create(
        "sources",
        {"name": Text},
        {"state": Text, "detail": Text, "seen_at": BigInteger},
        {"daily_microdollars": BigInteger},
    )
    create("source_cursors", {"name": Text}, {"position": Text})
    create(
        "spending", {"day": BigInteger, "resource": Text}, {"reads": BigInteger, "microdollars": BigInteger}
    )

    connection = op.get_bind()
    if not bulk.on_sqlite(connection):
        # Unlike an array's index, these two can look a word up by its start.
        op.execute("DROP INDEX post_search_by_token")
        op.execute(
            "CREATE INDEX post_search_by_token ON post_search "
            "USING gin (array_to_tsvector(array_remove(string_to_array(tokens, ' '), '')))"
        )
        op.execute('ALTER TABLE terms ALTER term TYPE TEXT COLLATE "C"')
    # Posts with lemmas had only those in the dictionary, and queries look for words as they are written.
    posts = sa.table("posts", sa.column("text", Text), sa.column("lemmas"))
    dictionary = Dictionary()
    for page in bulk.pages(connection, sa.select(posts.c.text).where(posts.c.lemmas.is_not(None))):
        dictionary.add_written(connection, page.select(tokens(pl.col("text"))).to_series())
