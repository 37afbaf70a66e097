"""How good the model is on this user's posts, from those that a person labelled in a random sample."""

import random
from collections import Counter
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from tweetpulse.insights.chosen import Chosen
from tweetpulse.insights.counts import label_counts
from tweetpulse.insights.intervals import LEAST_POSTS, Z, share_interval
from tweetpulse.insights.posts import posts_numbered
from tweetpulse.insights.selection import ANY_SCORE, Selection
from tweetpulse.labels import SCORED, UNSCORED
from tweetpulse.store import bulk, schema

_posts, _given = schema.posts, schema.corrections
_TONE = dict(zip(SCORED, (-1, 0, 1), strict=True))


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Audit:
    reviewed: int
    accuracy: Estimate | None = None
    """None, like the rest, until enough posts have been reviewed."""
    shares: dict[str, Estimate] | None = None
    """What the shares would be if the person labelled every post."""
    net: Estimate | None = None


def review_queue(chosen: Chosen, limit: int) -> pl.DataFrame:
    """Scored posts of the topic, drawn at random from those not yet reviewed.

    No other filter applies, since a sample of one week or one label would speak for no other.
    The draws are seeded, so the same posts are offered until they have been reviewed.
    """
    connection = chosen.connection
    population = Chosen(connection, Selection(topic=chosen.selection.topic, label=ANY_SCORE))
    reviewed = sa.exists().where(_given.c.key == _posts.c.key, _given.c.sampled_from.is_not(None))
    waiting = sa.select(_posts.c.seq).where(population.where, ~reviewed)
    last = connection.scalar(sa.select(sa.func.max(_posts.c.seq))) or 0
    draws = random.Random(f"{chosen.topic_id} {last.bit_length()}")
    # Numbers are drawn below a power of two, so that a few new posts do not change the draw.
    tried = list(dict.fromkeys(draws.getrandbits(last.bit_length() + 1) for _ in range(50_000)))
    held = set(connection.scalars(waiting.where(bulk.among(connection, _posts.c.seq, tried))))
    seqs = [seq for seq in tried if seq in held]
    if len(seqs) < limit:
        rest = sorted(set(connection.scalars(waiting)) - held)
        seqs += draws.sample(rest, min(limit, len(rest)))
    return posts_numbered(connection, seqs[:limit])


def audit(chosen: Chosen) -> Audit:
    """Posts picked out for correction are left out: they were picked for being wrong."""
    population = chosen.but(label=ANY_SCORE)
    fair = _given.c.sampled_from.in_({schema.ALL_TOPICS, chosen.topic_id})
    query = sa.select(_posts.c.model_label, _posts.c.label, sa.func.coalesce(fair, False).label("fair"))
    query = query.join_from(_given, _posts, _given.c.key == _posts.c.key).where(population.where)
    corrected = chosen.connection.execute(query).all()
    sample = Counter((model, person) for model, person, is_fair in corrected if is_fair and model != UNSCORED)
    if (reviewed := sample.total()) < LEAST_POSTS:
        return Audit(reviewed)
    by_model = Counter(label_counts(population))
    by_model.subtract(person for _, person, _ in corrected)
    by_model.update(model for model, _, _ in corrected)
    right = sum(sample[label, label] for label in SCORED)
    return Audit(
        reviewed,
        Estimate(100 * right / reviewed, *share_interval(right, reviewed)),
        {
            label: _mean({other: int(other == label) for other in SCORED}, sample, by_model)
            for label in SCORED
        },
        _mean(_TONE, sample, by_model),
    )


def _mean(value: dict[str, int], sample: Counter[tuple[str, str]], by_model: Counter[str]) -> Estimate:
    """100 × the mean `value` of a person's label, each of the model's labels weighted by its posts."""
    total = sum(by_model[label] for label in SCORED)
    mean = variance = 0.0
    for model in SCORED:
        seen = {person: sample[model, person] for person in SCORED}
        weight, size = by_model[model] / total, sum(seen.values())
        mean += weight * (
            sum(value[label] * seen[label] for label in SCORED) / size if size else value[model]
        )
        # Half a post is added to each label, so that a few that agree do not look certain.
        shares = {label: (seen[label] + 0.5) / (size + 1.5) for label in SCORED}
        first, second = (sum(value[label] ** power * shares[label] for label in SCORED) for power in (1, 2))
        variance += weight**2 * (second - first**2) / max(size, 1)
    margin = Z * variance**0.5
    return Estimate(100 * mean, 100 * max(min(value.values()), mean - margin), 100 * min(1, mean + margin))
