"""The pages of the door itself. They run no script and fetch nothing."""

import html
from functools import cache
from pathlib import Path
from string import Template
from typing import NamedTuple

from starlette.responses import HTMLResponse

from dashboard import places

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Link(NamedTuple):
    label: str
    url: str


class Refusal(Exception):
    """Why a request goes no further, in words for the person who made it."""

    def __init__(self, headline: str, sentence: str, link: Link | None = None, status: int = 403):
        super().__init__(sentence)
        self.headline, self.sentence, self.link, self.status = headline, sentence, link, status

    def page(self) -> HTMLResponse:
        return notice(self.headline, self.sentence, self.link, self.status)


def notice(
    headline: str, sentence: str, link: Link | None = None, status: int = 200
) -> HTMLResponse:
    """A page with a message, and at most one way on."""
    content = Template(_text(Path(__file__).with_name("notice.html"))).substitute(
        logo=_text(places.PACKAGE / "logo.svg"),
        headline=html.escape(headline),
        sentence=html.escape(sentence),
        link=f'<a href="{html.escape(link.url)}">{html.escape(link.label)}</a>' if link else "",
    )
    return HTMLResponse(content, status, {"Content-Security-Policy": _POLICY})


@cache
def _text(path: Path) -> str:
    return path.read_text("utf-8")
