import re
import shlex

import pytest

from scripts.reference import reference
from tests.services import ROOT
from tweetpulse_cli.parser import build_parser

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference(), (
        "run scripts/reference.py > docs/reference.md"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text().replace("\\\n", "")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for command in re.findall(r"^tweetpulse (.*)", text, re.MULTILINE):
        assert build_parser()[0].parse_args(shlex.split(command, comments=True)).command
