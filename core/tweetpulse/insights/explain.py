"""Why net sentiment changed: themes whose points add up to the change.

A post's weight is its tone (100, 0 or -100) less the earlier net sentiment, over the scored posts of its
period; earlier posts count against. The weights sum to the change, and a flood of posts in the usual tone
weighs nothing. Themes are chosen one by one, and each takes the posts that no earlier one has.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tweetpulse.insights.chosen import Chosen
from tweetpulse.insights.counts import label_counts
from tweetpulse.insights.holding import may_hold_any, repeat_term
from tweetpulse.insights.intervals import LEAST_POSTS
from tweetpulse.insights.naming import theme_name
from tweetpulse.insights.periods import periods
from tweetpulse.insights.posts import posts_numbered
from tweetpulse.insights.scan import scan
from tweetpulse.insights.selection import ANY_SCORE
from tweetpulse.insights.top_words import WordCounts, ranked
from tweetpulse.insights.vocabulary import Vocabulary, by_family
from tweetpulse.labels import SCORED
from tweetpulse.text.families import family_of
from tweetpulse.text.stop_words import no_subject

OTHER = "other"
MOST_THEMES = 8
_TONE = np.array([-100.0, 0.0, 100.0])
_LEAST_DEVIATIONS = 1.99  # Four posts of one sign.
_LEAST_COPIES = 5
_LEAST_POINTS, _LEAST_SHARE = 0.2, 0.03
# A repeated post's words do a little better than it does, since a few other posts hold them too.
_REPEAT_ADVANTAGE = 2
_WORDS_LOOKED_AT = 60
_EXAMPLES = 3
_NAME_CHARS = 140


@dataclass(frozen=True)
class Driver:
    name: str
    contribution: float
    kind: Literal["theme", "repeat", "other"]
    posts: int
    posts_before: int
    term: str | None
    without: list[str]
    """Its posts are the scored ones that hold `term` and none of these."""
    examples: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Explanation:
    change: float | None
    """None if either period has no scored post."""
    drivers: list[Driver] = field(default_factory=list)
    """Largest in size first."""
    few_posts: bool = True
    within: bool = False
    """Whether the selection's second half is set against its first, since it has no start."""


def explain(chosen: Chosen) -> Explanation:
    if not (compared := periods(chosen)):
        return Explanation(None)
    sides = [side.but(label=side.selection.label or ANY_SCORE) for side in (compared.before, compared.after)]
    words = [WordCounts(side) for side in sides]
    posts = np.array([[counts[label] for label in SCORED] for counts in map(label_counts, sides)])
    if not (sizes := posts.sum(axis=1)).min():
        return Explanation(None, within=compared.within)
    usual = posts[0] @ _TONE / sizes[0]
    weights = np.stack([(usual - _TONE) / sizes[0], (_TONE - usual) / sizes[1]])
    change = float(posts[1] @ weights[1])
    themes = _Themes(sides, words, weights, sizes, change).drivers()
    left = (
        sizes[1] - sum(theme.posts for theme in themes),
        sizes[0] - sum(theme.posts_before for theme in themes),
    )
    points = change - sum(theme.contribution for theme in themes)
    other = Driver(OTHER, points, "other", int(left[0]), int(left[1]), None, _terms(themes))
    drivers = sorted([*themes, other], key=lambda driver: -abs(driver.contribution))
    return Explanation(change, drivers, bool(sizes.min() < LEAST_POSTS), compared.within)


class _Themes:
    """A candidate is a word's family or, numbered after those, a repeated post.

    The rollups say which words are worth a look, and only the posts that hold one of those are read.
    """

    def __init__(
        self,
        sides: list[Chosen],
        words: list[WordCounts],
        weights: NDArray[Any],
        sizes: NDArray[Any],
        change: float,
    ) -> None:
        """`weights` has a row for each of the two `sides`, and a column for each label."""
        self._connection, self._vocabulary = sides[0].connection, Vocabulary(sides[0])
        self._least_points, self._all_posts = max(_LEAST_POINTS, _LEAST_SHARE * abs(change)), int(sizes.sum())
        self._counts = words[0].of() + words[1].of()
        size = len(self._counts)
        self._unfit = self._vocabulary.stopped(size) | self._vocabulary.among(no_subject(), size)
        holding = np.array([[by_family(side.of(label)) for label in SCORED] for side in words])
        # A word that many posts of both periods hold, as an airline's hold `flight`, tells little.
        favour = (1 - (holding.sum(axis=1) / (sizes[:, None] + _LEAST_COPIES)).min(axis=0)) ** 8
        merit = self._merit(np.tensordot(weights, holding, 2), np.tensordot(weights**2, holding, 2), favour)
        worth = ranked(self._vocabulary, merit * ~self._unfit[0], self._counts, _WORDS_LOOKED_AT)
        # A repeated post may have no word that could name a theme.
        toned = ranked(self._vocabulary, merit * self._unfit[0], self._counts, _LEAST_COPIES)
        wanted = may_hold_any(self._connection, [term for _, term in (*worth, *toned)])
        before, after = (scan(self._connection, side.where & wanted) for side in sides)
        self._posts, self._earlier = before.then(after), len(before.groups)
        self._weights = np.concatenate([weights[0][before.labels], weights[1][after.labels]])

        rows, ids = self._posts.words.counted()
        families, named = family_of(ids), [family for family, _ in worth]
        fit = np.isin(families, named) & ~self._unfit[self._posts.turkish[rows].astype(np.intp), ids]
        marks = self._posts.fingerprints
        prints, copies = np.unique(marks, return_counts=True)
        self._prints = prints[(copies >= _LEAST_COPIES) & (prints != 0)]
        repeats = np.flatnonzero(np.isin(marks, self._prints))
        self._rows = np.concatenate([rows[fit], repeats])
        self._candidates = np.concatenate(
            [families[fit], size + np.searchsorted(self._prints, marks[repeats])]
        )
        self._favour = np.concatenate([favour, np.full(len(self._prints), _REPEAT_ADVANTAGE)])

    def drivers(self) -> list[Driver]:
        first_repeat, free = len(self._counts), np.ones(len(self._weights), np.bool_)
        found: list[Driver] = []
        while len(found) < MOST_THEMES:
            merit = self._merit(
                *self._moments(np.flatnonzero(free[self._rows]), len(self._favour)), self._favour
            )
            if not merit[best := int(merit.argmax())]:
                break
            if best < first_repeat:
                (term,) = self._vocabulary.spelled([best], self._counts)
            else:
                term = repeat_term(int(self._prints[best - first_repeat]))
            taken = np.zeros_like(free)
            taken[self._rows[self._candidates == best]] = True
            found.append(self._driver(taken & free, best if best < first_repeat else None, term, found))
            free &= ~taken
        return found

    def _merit(self, sums: NDArray[Any], squares: NDArray[Any], favour: NDArray[Any]) -> NDArray[Any]:
        """Size alone would choose words that every post has, and significance alone rare ones."""
        deviations = np.abs(sums) / np.sqrt(squares + 1e-12)
        enough = (deviations >= _LEAST_DEVIATIONS) & (np.abs(sums) >= self._least_points)
        # Rounded, so that the order in which a database gives the posts cannot decide a tie.
        return np.asarray(np.round(np.abs(sums) * deviations * favour * enough, 6))

    def _moments(self, entries: NDArray[np.intp], size: int) -> tuple[NDArray[Any], NDArray[Any]]:
        candidates, weights = self._candidates[entries], self._weights[self._rows[entries]]
        return np.bincount(candidates, weights, size), np.bincount(candidates, weights**2, size)

    def _sides(self, posts: NDArray[np.bool_]) -> tuple[int, int]:
        return int(posts[self._earlier :].sum()), int(posts[: self._earlier].sum())

    def _driver(
        self, taken: NDArray[np.bool_], family: int | None, term: str, earlier: list[Driver]
    ) -> Driver:
        points = float(self._weights[taken].sum())
        pushing = taken & (self._weights * points > 0)
        # A theme can move the figure by going away, and then its examples are from before.
        later = np.arange(len(taken)) >= self._earlier
        pushing &= later if abs(self._weights[taken & later].sum()) >= abs(points) / 2 else ~later
        rows = np.flatnonzero(pushing if pushing.any() else taken)
        if family is None:
            examples = self._examples(rows[[self._posts.seqs[rows].argmin()]])
            name = " ".join(examples[0]["text"].split())
            name = name if len(name) <= _NAME_CHARS else name[: _NAME_CHARS - 1] + "…"
        else:
            name, typical = theme_name(
                self._posts,
                rows,
                family,
                self._vocabulary,
                self._unfit,
                by_family(self._counts) / self._all_posts,
            )
            examples = self._examples(typical)
        kind: Literal["theme", "repeat"] = "repeat" if family is None else "theme"
        return Driver(name, points, kind, *self._sides(taken), term, _terms(earlier), examples)

    def _examples(self, rows: NDArray[np.intp]) -> list[dict[str, Any]]:
        """The first few that differ."""
        distinct = np.sort(np.unique(self._posts.fingerprints[rows], return_index=True)[1])
        posts = posts_numbered(self._connection, self._posts.seqs[rows[distinct[:_EXAMPLES]]].tolist())
        return posts.select("key", "id", "created_at", "author", "text", "label", "link").to_dicts()


def _terms(drivers: list[Driver]) -> list[str]:
    return [driver.term for driver in drivers if driver.term]
