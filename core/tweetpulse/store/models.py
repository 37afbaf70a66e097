"""The models a database is scored with. It holds their files, so no upgrade or move can shift a trend."""

from collections import defaultdict

import sqlalchemy as sa

from tweetpulse.errors import TweetpulseError
from tweetpulse.model.folder import ModelFolder, default_models
from tweetpulse.store import schema
from tweetpulse.store.database import Store


def settle_models(store: Store, chosen: ModelFolder | None = None) -> dict[str, ModelFolder]:
    """The database's model for each language. A new one takes `chosen` and the defaults."""
    table = schema.model_files
    with store.writing() as connection:
        files: dict[str, dict[str, bytes]] = defaultdict(dict)
        for lang, name, data in connection.execute(sa.select(table)):
            files[lang][name] = data
        models = {
            lang: ModelFolder.of(held, f"The {lang} model of {store.name}") for lang, held in files.items()
        }
        if not models:
            models = default_models(chosen)
            rows = [
                {"lang": lang, "name": name, "data": data}
                for lang, folder in models.items()
                for name, data in folder.files.items()
            ]
            connection.execute(table.insert(), rows)
    if chosen and chosen.name not in (names := [folder.name for folder in models.values()]):
        raise TweetpulseError(
            f"{store.name} is scored with {' and '.join(names)}, and {chosen.name} would shift its trends; "
            "leave out --model, or give --db a new database."
        )
    return models
