"""A report as one HTML file that needs nothing else."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib.resources import files

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from engine import saved, words
from engine.monitor.verdict import Verdict


@dataclass(frozen=True)
class Finding:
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


@dataclass(frozen=True)
class Report:
    title: str
    verdict: Verdict
    scope: str
    chart: go.Figure | None
    findings: list[Finding]
    events: list[Line]
    more: int  # events that are not listed
    method: list[str]

    def to_html(self) -> bytes:
        template = files(__package__).joinpath("page.html.j2").read_text("utf-8")
        page = jinja2.Environment(autoescape=True).from_string(template)
        made = words.moment(datetime.now().replace(second=0, microsecond=0))
        return page.render(report=self, made=made, drawn=_drawn, plotly=get_plotlyjs()).encode()

    def save(self, path: saved.PathLike) -> None:
        content = self.to_html()
        with saved.whole_file(path) as file:
            file.write(content)


def _drawn(figure: go.Figure, width: int) -> Markup:
    figure = go.Figure(figure).update_layout(
        width=width,
        height=270 if width > 400 else 230,
        font={"size": 10.5, "family": "system-ui, sans-serif"},
    )
    return Markup('<div data-figure="{}"></div>').format(figure.to_json())
