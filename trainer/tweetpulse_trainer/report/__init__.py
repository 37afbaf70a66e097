"""Self-contained HTML reports, with no scripts. Users' text is escaped by the templates."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    pages = Environment(loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined)
    return pages.get_template(template).render(values)
