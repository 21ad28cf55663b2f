"""How the text files of a source are laid out. Most have the heading of the one before."""

from pathlib import Path
from typing import BinaryIO

from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError, ReadError
from engine.live.intake.parsing import Parser
from engine.live.sources.files import last_line
from engine.reading import Options
from engine.reading.sources.growing import GrowingText

_KEPT = 4


class Misfit(ReadError):
    """The rows under one header do not go with the baseline."""

    def __init__(self, message: str, text: GrowingText):
        super().__init__(message)
        self.text = text


class Layouts:
    def __init__(self, baseline: Baseline):
        self._baseline, self._options = baseline, Options().after(baseline.layout.options)
        self._known: list[tuple[GrowingText, Parser, Path]] = []

    def of(self, path: Path, file: BinaryIO, top: int, idle: float) -> tuple[GrowingText, Parser]:
        """Of the part of a file from `top` on. Raises NoRowsError if that has none yet."""
        for text, parser, owner in self._known:
            file.seek(top)
            if file.read(len(text.heading)) == text.heading and (text.heading or owner == path):
                return text, parser
        names = list(self._baseline.layout.columns or self._baseline.stations)
        try:
            text = GrowingText(file, self._options, names, top=top, final=False)
        except NoRowsError:
            if idle < last_line.QUIET:
                raise
            text = GrowingText(file, self._options, names, top=top, final=True)
            return text, Parser(text.raw, self._baseline)
        try:
            parser = Parser(text.raw, self._baseline)
        except ReadError as error:
            raise Misfit(str(error), text) from None
        # A first row with a bad stamp looks like a line of units, and has to be counted.
        if parser.layout.clock and text.raw.dialect and text.raw.dialect.header_row:
            usual = self._baseline.layout.dialect
            text.start_rows_at(usual.first_row - usual.header_row - 1 if usual else 0)
        if parser.is_sure:
            self._known = [(text, parser, path), *self._known][:_KEPT]
        return text, parser
