from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tweetpulse.model.language import LanguageIdentifier
from tweetpulse.text.lemmas import Lexicon


def test_fitted_language_weights_tell_their_languages_apart():
    from tweetpulse_trainer.languages import fit

    samples = ["where is my parcel", "kargom nerede kaldı", "wo bleibt mein paket"]
    np.save("weights.npy", fit([pl.Series([text] * 5) for text in samples]))
    assert list(LanguageIdentifier(Path("weights.npy")).identify(pl.Series(samples))) == ["en", "tr", "und"]


@pytest.fixture(scope="module")
def lexicon():
    from tweetpulse_trainer.turkish.lemma_table import build_table

    corpus = (
        "sevmek seviyorum sevmiyorum gelmiyo calismiyor sinir sınır başarısız IKEA intrnet faturası paketler"
    )
    return Lexicon(build_table(pl.Series([corpus] * 10)))


@pytest.mark.parametrize(
    ("written", "lemmas"),
    [
        ("sevmek seviyorum sevmiyorum başarısız", "sevmek sevmek sevmemek başarısız"),
        ("gelmiyo calismiyor", "gelmemek çalışmamak"),
        ("sinir SINIR IKEA intrnet", "sinir sınır ikea intrnet"),
        ("sevmiyor faturaler kargonet", "sevmemek fatura kargonet"),
    ],
    ids=["negation", "corrected", "left alone", "unseen"],
)
def test_the_analysers_fill_the_table(lexicon, written, lemmas):
    assert lexicon.lemmas(pl.Series([written])).item().to_list() == lemmas.split()


def test_the_notebooks_chain_erases_negation_and_words_seen_once():
    from tweetpulse_trainer.splitting import Split
    from tweetpulse_trainer.turkish.notebook_chain import through_notebook_chain

    texts = ["@ali Seviyorum ve 12 http://example.com", "sevmiyorum ama kargo!", ""]
    data = through_notebook_chain(
        Split(pl.DataFrame({"text": texts}), pl.DataFrame({"text": ["kargo sevdim"]}))
    )
    assert (list(data.training["text"]), list(data.validation["text"])) == (
        ["sevmek", "sevmek", ""],
        ["sevmek"],
    )
