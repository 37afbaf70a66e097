"""Every format. Each list is tried in order; what fits none is read as a plain table."""

from tweetpulse_ingest.formats import (
    apify,
    jetstream,
    own_export,
    personal_archive,
    sentiment140,
    snscrape,
    twarc_csv,
    twint,
    twitter_v1,
    x_v2,
    zeeschuimer,
)

JSON_FORMATS = (
    jetstream.FORMAT,
    zeeschuimer.FORMAT,
    personal_archive.FORMAT,
    x_v2.PAGES,
    snscrape.FORMAT,
    apify.FORMAT,
    twitter_v1.FORMAT,
    x_v2.FLATTENED,
)
DIALECTS = (own_export.DIALECT, twarc_csv.DIALECT, twint.DIALECT, apify.DIALECT, sentiment140.DIALECT)
