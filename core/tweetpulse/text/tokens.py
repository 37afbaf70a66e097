"""The one tokeniser behind search and word counts. Stored counts depend on it: a change needs a migration."""

from typing import TypeVar

import polars as pl

from tweetpulse.text.clean import LINK, lower

_LETTER = r"[\p{L}\p{N}_]"
_WORD = rf"[@#]?{_LETTER}[\p{{L}}\p{{N}}\p{{M}}_]*(?:['&]{_LETTER}+)*"
_EMOJI = r"\p{Extended_Pictographic}"
# Delta's is Delta and Turkcell'in is Turkcell, but won't is not won, nor O'Hare O.
SUFFIX = rf"({_LETTER}{_LETTER})'(?:[\p{{L}}--t]\p{{L}}*|t\p{{L}}+)"
MAX_TERM_CHARS = 60

_Frame = TypeVar("_Frame", pl.DataFrame, pl.LazyFrame)


def spellings(text: pl.Expr) -> pl.Expr:
    """The lower-case words, `#tags`, `@mentions` and emoji of each text, in order and without links."""
    return (
        lower(text.str.normalize("NFC"))
        .str.replace_all(LINK, " ")
        .str.replace_all(SUFFIX, "${1}")
        .str.extract_all(f"{_WORD}|{_EMOJI}")
    )


def fold(text: pl.Expr) -> pl.Expr:
    """Make dotless ı an i: a capital I may be either, and the language is not always known."""
    return text.str.replace_all("ı", "i", literal=True)


def tokens(text: pl.Expr) -> pl.Expr:
    return spellings(fold(text))


def terms(posts: pl.DataFrame) -> pl.DataFrame:
    """One row (`row`, `term`) for each distinct word in each post's `lemmas`, or else its `tokens`.

    A tag counts as its word.
    """
    words = posts.lazy().select(term=pl.coalesce(pl.col("lemmas").str.split(" "), "tokens"))
    return as_terms(words.with_row_index("row").explode("term")).unique().collect()


def as_terms(tokens: _Frame) -> _Frame:
    """Keep the rows whose `term` is a word, and take the sign off tags."""
    term = pl.col("term")
    return tokens.with_columns(term.str.strip_prefix("#")).filter(
        term.str.contains(r"^[\p{N}_]*\p{L}"), term.str.len_chars().is_between(2, MAX_TERM_CHARS)
    )
