"""T² of the forecast errors, which sees a jump that is still within a station's range."""

from dataclasses import dataclass

from engine.control.checks.hotelling import Hotelling


@dataclass(frozen=True, eq=False)
class Sudden(Hotelling):
    name = "sudden"
    title = "Sudden"
    meaning = "Sudden is the T² of the forecast errors."

    @property
    def subject(self) -> str:
        return "Sudden, the T² of the forecast errors"
