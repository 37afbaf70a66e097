import pytest

from tweetpulse.topics.x_rules import x_rule


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("acme", "acme"),
        ("kayıp AND #Kargo @acme from:@Acme lang:TR", "kayıp #Kargo @acme from:acme lang:tr"),
        (
            "AT&T OR “big  sale” OR coca-cola OR and OR 😡",
            '"AT&T" OR "big sale" OR "coca-cola" OR "and" OR 😡',
        ),
        ("a1 b1 OR c1 (d1 OR e1)", "(a1 b1) OR (c1 (d1 OR e1))"),
        ("acme NOT (job OR hiring)", "acme -job -hiring"),
        ("acme -(job hiring)", "acme (-job OR -hiring)"),
        ("NOT (NOT acme OR job)", "acme -job"),
        ("acme (lang:en OR lang:tr)", "acme (lang:en OR lang:tr)"),
        ('"is:retweet"', '"is:retweet"'),
    ],
)
def test_query_is_written_as_x_writes_it(query, value):
    assert x_rule(query).value == value


@pytest.mark.parametrize(
    ("query", "value", "said"),
    [
        ("acme*", "acme", "acme* finds only acme"),
        ("#acme -spam*", "#acme -spam", "spam* leaves out only spam"),
        ("turkcell", "turkcell", "Turkish suffix"),
        ("#acme OR NOT job", "#acme", "just for: #acme"),
        ("(#acme OR lang:tr) -job", "#acme -job", "just for: #acme -job"),
        ("NOT job", None, "only NOT or lang:"),
        ("lang:tr -job", None, "only NOT or lang:"),
        (" OR ".join(f"#brand{n}" for n in range(100)), None, "X takes 1,024"),
    ],
)
def test_what_x_cannot_express_is_said(query, value, said):
    rule = x_rule(query)
    assert rule.value == value
    assert [said in caveat for caveat in rule.caveats] == [True]


@pytest.mark.parametrize("query", ["#acme OR from:acme", "acme lang:en"])
def test_exact_rule_has_no_caveat(query):
    assert x_rule(query).caveats == []


def test_rule_may_fit_the_stream_and_not_search():
    rule = x_rule(" OR ".join(f"#brand{n}" for n in range(60)))
    assert rule.value and rule.search is None
    assert "x-search cannot read" in rule.caveats[0]
