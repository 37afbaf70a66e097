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
from tweetpulse.insights.holding import repeat_term
from tweetpulse.insights.intervals import LEAST_POSTS
from tweetpulse.insights.naming import theme_name
from tweetpulse.insights.periods import periods
from tweetpulse.insights.posts import posts_numbered
from tweetpulse.insights.scan import Scan
from tweetpulse.insights.selection import ANY_SCORE
from tweetpulse.insights.vocabulary import Vocabulary, sized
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
    before, after = (
        side.but(label=side.selection.label or ANY_SCORE).scan for side in (compared.before, compared.after)
    )
    sizes = len(before.groups), len(after.groups)
    if not min(sizes) or before.labels.max() >= len(_TONE):
        return Explanation(None, within=compared.within)
    usual = _TONE[before.labels].mean()
    weights = np.concatenate(
        [(usual - _TONE[before.labels]) / sizes[0], (_TONE[after.labels] - usual) / sizes[1]]
    )
    drivers = _Themes(chosen, before.then(after), weights, sizes[0]).drivers()
    drivers.sort(key=lambda driver: -abs(driver.contribution))
    return Explanation(
        float(_TONE[after.labels].mean() - usual), drivers, min(sizes) < LEAST_POSTS, compared.within
    )


class _Themes:
    """A candidate is a word's family or, numbered after those, a repeated post."""

    def __init__(self, chosen: Chosen, posts: Scan, weights: NDArray[np.float64], earlier: int) -> None:
        self._chosen, self._posts, self._weights, self._earlier = chosen, posts, weights, earlier
        self._vocabulary = Vocabulary(chosen)
        rows, ids = posts.words.counted()
        self._counts = sized(np.bincount(ids), 0)
        size = len(self._counts)
        self._unfit = self._vocabulary.stopped(size) | self._vocabulary.among(no_subject(), size)
        fit = ~self._unfit.ravel()[posts.turkish[rows] * size + ids]
        self._words = rows[fit], family_of(ids[fit])

        prints, copies = np.unique(posts.fingerprints, return_counts=True)
        self._prints = prints[(copies >= _LEAST_COPIES) & (prints != 0)]
        repeats = np.flatnonzero(np.isin(posts.fingerprints, self._prints))
        self._rows = np.concatenate([self._words[0], repeats])
        self._candidates = np.concatenate(
            [self._words[1], size + np.searchsorted(self._prints, posts.fingerprints[repeats])]
        )

    def drivers(self) -> list[Driver]:
        first_repeat = len(self._counts)
        size = first_repeat + len(self._prints)
        # A word that many posts of both periods hold, as an airline's hold `flight`, tells little.
        earlier, total = (
            np.bincount(self._candidates[self._rows < self._earlier], minlength=size),
            len(self._weights),
        )
        later = np.bincount(self._candidates, minlength=size) - earlier
        favour = (
            1
            - np.minimum(
                earlier / (self._earlier + _LEAST_COPIES), later / (total - self._earlier + _LEAST_COPIES)
            )
        ) ** 8
        favour[first_repeat:] *= _REPEAT_ADVANTAGE
        least_points = max(_LEAST_POINTS, _LEAST_SHARE * abs(self._weights.sum()))
        free = np.ones(len(self._weights), np.bool_)
        sums, squares = self._moments(slice(None), size)
        found: list[Driver] = []
        while len(found) < MOST_THEMES:
            # Size alone would choose words that every post has, and significance alone rare ones.
            deviations = np.abs(sums) / np.sqrt(np.maximum(squares, 0) + 1e-12)
            merit = np.abs(sums) * deviations * favour
            merit[(deviations < _LEAST_DEVIATIONS) | (np.abs(sums) < least_points)] = 0
            if not merit[best := int(merit.argmax())]:
                break
            favour[best] = 0
            if best < first_repeat:
                (term,) = self._vocabulary.spelled([best], self._counts)
                if self._vocabulary.is_own([term])[0]:
                    continue
            else:
                term = repeat_term(int(self._prints[best - first_repeat]))
            taken = np.zeros_like(free)
            taken[self._rows[self._candidates == best]] = True
            taken &= free
            found.append(self._driver(taken, best if best < first_repeat else None, term, found))
            free &= ~taken
            less = self._moments(np.flatnonzero(taken[self._rows]), size)
            sums, squares = sums - less[0], squares - less[1]
        rest = Driver(
            OTHER, float(self._weights[free].sum()), "other", *self._sides(free), None, _terms(found)
        )
        return [*found, rest]

    def _moments(self, entries: NDArray[np.intp] | slice, size: int) -> tuple[NDArray[Any], NDArray[Any]]:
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
            examples = self._examples(rows[:1])
            name = " ".join(examples[0]["text"].split())
            name = name if len(name) <= _NAME_CHARS else name[: _NAME_CHARS - 1] + "…"
        else:
            name, typical = theme_name(self._posts, rows, family, self._vocabulary, self._unfit, self._counts)
            examples = self._examples(typical)
        kind: Literal["theme", "repeat"] = "repeat" if family is None else "theme"
        return Driver(name, points, kind, *self._sides(taken), term, _terms(earlier), examples)

    def _examples(self, rows: NDArray[np.intp]) -> list[dict[str, Any]]:
        """The first few that differ."""
        distinct = np.sort(np.unique(self._posts.fingerprints[rows], return_index=True)[1])
        posts = posts_numbered(self._chosen.connection, self._posts.seqs[rows[distinct[:_EXAMPLES]]].tolist())
        return posts.select("key", "id", "created_at", "author", "text", "label", "link").to_dicts()


def _terms(drivers: list[Driver]) -> list[str]:
    return [driver.term for driver in drivers if driver.term]
