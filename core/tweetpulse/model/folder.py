"""A model folder: an ONNX graph, a tokeniser and JSON metadata. Nothing in it is unpickled."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tweetpulse.errors import TweetpulseError
from tweetpulse.text.clean import CLEANING_VERSION

FORMAT_VERSION = 1
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
METADATA = "model.json"
SHIPPED = Path(__file__).parent / "shipped"


class Metadata(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int
    cleaning_version: int
    recipe: str
    lang: str
    labels: tuple[str, ...]
    max_tokens: int
    training: dict[str, Any]
    scores: dict[str, float]


@dataclass(frozen=True)
class ModelFolder:
    """The contents of a model folder, whether they came from disk or from a database."""

    files: Mapping[str, bytes]
    metadata: Metadata

    @classmethod
    def of(cls, files: Mapping[str, bytes], name: str) -> "ModelFolder":
        try:
            metadata = msgspec.json.decode(files[METADATA], type=Metadata)
        except msgspec.DecodeError as error:
            raise TweetpulseError(f"{name} has a damaged {METADATA} ({error}); train it again.") from None
        if metadata.format_version > FORMAT_VERSION or metadata.cleaning_version > CLEANING_VERSION:
            raise TweetpulseError(f"{name} comes from a newer Tweetpulse; upgrade to use it.")
        return cls(files, metadata)

    @classmethod
    def read(cls, path: Path) -> "ModelFolder":
        try:
            files = {name: (path / name).read_bytes() for name in (METADATA, GRAPH, TOKENIZER)}
        except OSError as error:
            raise TweetpulseError(
                f"{path} is not a model folder ({error.filename}: {error.strerror}); "
                "give a folder written by `tweetpulse train`."
            ) from None
        return cls.of(files, str(path))

    def write(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (path / name).write_bytes(data)

    @property
    def name(self) -> str:
        """Such as `en-fast-3f9a1c07`: equal names mean equal scores."""
        digest = hashlib.sha256(self.files[GRAPH] + self.files[TOKENIZER]).hexdigest()
        return f"{self.metadata.lang}-{self.metadata.recipe}-{digest[:8]}"


def default_models(chosen: ModelFolder | None = None) -> dict[str, ModelFolder]:
    """The shipped model of each language, with `chosen` in place of its language's."""
    shipped = [ModelFolder.read(path.parent) for path in sorted(SHIPPED.glob(f"*/{METADATA}"))]
    return {folder.metadata.lang: folder for folder in [*shipped, *([chosen] if chosen else [])]}
