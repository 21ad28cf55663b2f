"""A report as one HTML file that needs nothing else."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib import resources

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from engine import words
from engine.stored import files
from engine.studies.verdict import Verdict


@dataclass(frozen=True)
class Section:
    heading: str
    sentence: str
    figures: list[go.Figure]


@dataclass(frozen=True)
class Line:
    start: str
    kind: str
    rows: str
    status: str
    sentence: str
    remarks: list[str] = field(default_factory=list)
    muted: bool = False  # it is information, and no fault
    number: int | None = None  # a monitor's events have one, and a study's have none


@dataclass(frozen=True)
class Report:
    title: str
    verdict: Verdict
    scope: str
    chart: go.Figure | None
    sections: list[Section]
    events: list[Line]
    more: int  # events that are not listed
    method: list[str]

    def to_html(self) -> bytes:
        template = resources.files(__package__).joinpath("page.html.j2").read_text("utf-8")
        page = jinja2.Environment(autoescape=True).from_string(template)
        made = words.moment(datetime.now().replace(second=0, microsecond=0))
        return page.render(report=self, made=made, drawn=_drawn, plotly=get_plotlyjs()).encode()

    def save(self, path: files.PathLike) -> None:
        files.save(path, self.to_html())


def _drawn(figure: go.Figure, width: int) -> Markup:
    figure = go.Figure(figure).update_layout(
        width=width,
        height=figure.layout.height if width > 400 else 230,
        font={"size": 10.5, "family": "system-ui, sans-serif"},
    )
    return Markup('<div data-figure="{}"></div>').format(figure.to_json())
