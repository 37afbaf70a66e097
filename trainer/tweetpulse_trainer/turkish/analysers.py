"""zemberek and zeyrek, each with the repairs it needs on a current Python and NumPy."""

import importlib
import logging
import sys
import typing
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple


class Parse(NamedTuple):
    lemma: str
    morphemes: tuple[tuple[str, str], ...]
    """zeyrek's name for each, and its letters: (`Verb`, `sev`), (`Neg`, `m`), (`Prog1`, `iyor`)."""
    proper: bool


@cache
def normaliser() -> Callable[[str], str]:
    """zemberek's correction of spelling. Takes 15 s and 600 MB to make."""
    root = logging.getLogger()
    level, handlers = root.level, root.handlers[:]

    def resource_filename(package: str, path: str) -> str:
        return str(Path(str(sys.modules[package].__file__)).parent / path)

    # It imports two modules that no longer exist, and takes over the root logger.
    gone: dict[str, Any] = {
        "pkg_resources": SimpleNamespace(resource_filename=resource_filename),
        "typing.io": typing,
    }
    lent = [name for name, module in gone.items() if sys.modules.setdefault(name, module) is module]
    try:
        zemberek = importlib.import_module("zemberek")
    finally:
        for name in lent:
            del sys.modules[name]
        root.setLevel(level)
        root.handlers[:] = handlers
    _use_python_integers()
    normalise = zemberek.TurkishSentenceNormalizer(
        zemberek.TurkishMorphology.create_with_defaults()
    ).normalize
    return lambda text: str(normalise(text)) if text.strip() else ""


def _use_python_integers() -> None:
    """zemberek's bit arithmetic overflows NumPy 2's small integers."""
    from zemberek.core.hash.mphf import Mphf
    from zemberek.lm.compression.gram_data_array import GramDataArray

    load = GramDataArray.__init__

    def load_as_bytes(self: Any, *arguments: Any) -> None:
        load(self, *arguments)
        self.data = [page.tobytes() for page in self.data]

    GramDataArray.__init__ = load_as_bytes
    for kind in (GramDataArray, Mphf):
        kind.rshift = staticmethod(lambda value, bits, shift=kind.rshift: shift(int(value), bits))


@cache
def parser() -> Callable[[str], list[Parse]]:
    """zeyrek's parses of a word, in a fixed order."""
    from zeyrek import MorphAnalyzer, morphotactics, rulebasedanalyzer

    logging.getLogger("zeyrek").setLevel(logging.ERROR)
    # It changes sets that its cache shares, so that parsing `sevmek` breaks `seviyorum`.
    for module in (morphotactics, rulebasedanalyzer):
        module.calculate_phonetic_attributes = module.calculate_phonetic_attributes.__wrapped__
    start = morphotactics.SearchPath.initial

    def start_with_a_copy(*arguments: Any) -> Any:
        path = start(*arguments)
        path.phonetic_attributes = set(path.phonetic_attributes)
        return path

    morphotactics.SearchPath.initial = staticmethod(start_with_a_copy)
    # Half of its time goes on wording log lines that nobody sees.
    morphotactics.SearchPath.__str__ = morphotactics.SuffixTransition.__str__ = lambda _: ""
    analyser = MorphAnalyzer()

    def parse(word: str) -> list[Parse]:
        return sorted(
            {
                Parse(
                    found.dict_item.lemma,
                    tuple((morpheme.id_, letters) for morpheme, letters in found.morphemes),
                    found.dict_item.secondary_pos.name in ("ProperNoun", "Abbreviation"),
                )
                for found in analyser._parse(word)
            }
        )

    return parse
