"""What the database's models mean for the figures."""

import msgspec
import sqlalchemy as sa

from tweetpulse.insights.counts import label_counts
from tweetpulse.insights.window import EVERYTHING
from tweetpulse.labels import SCORED
from tweetpulse.store import models, schema


def labels_in_use(connection: sa.Connection) -> tuple[str, ...]:
    """All three, but for a label that one of the models cannot give and that no post has."""
    table = schema.model_files
    described = connection.scalars(sa.select(table.c.data).where(table.c.name == "model.json"))
    lacking = {
        label for data in described for label in set(SCORED) - set(msgspec.json.decode(data)["labels"])
    }
    counts = label_counts(connection, EVERYTHING) if lacking else {}
    return tuple(label for label in SCORED if label not in lacking or counts[label])


def is_rescoring(connection: sa.Connection) -> bool:
    """Whether some posts still have an earlier model's label."""
    return bool(models.unfinished(connection))


def posts_to_rescore(connection: sa.Connection) -> int:
    table = schema.posts
    return sum(
        connection.execute(
            sa.select(sa.func.count()).where(table.c.lang == lang, table.c.seq < below)
        ).scalar_one()
        for lang, below in models.unfinished(connection).items()
    )
