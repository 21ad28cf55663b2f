"""`engine.State`: everything that one batch leaves for the next."""

from dataclasses import dataclass, field

from engine.control.scheme import Scheme
from engine.control.subgroups import Pending
from engine.detect.coverage import Coverage
from engine.detect.events.track import Track
from engine.detect.state_record import FORMAT, StateRecord
from engine.stored import files
from engine.stored.records import converted, recorded


@dataclass(frozen=True, eq=False)
class State:
    baseline: str  # the fingerprint of the baseline it belongs to
    rows: int = 0
    points: int = 0
    stopped: int | None = None  # the last row or time that was not running
    pending: Pending | None = None
    tracks: dict[str, Track] = field(default_factory=dict)  # by mode
    zone: str | None = None  # of the rows' times
    newest: int | None = None  # the latest of those times, in microseconds
    coverage: Coverage = field(default_factory=Coverage)
    stepped: bool = False  # whether a step made it, and not a file; then it is known to fit

    def fits(self, scheme: Scheme) -> bool:
        """Whether its arrays go with these charts, which a file alone cannot show."""
        charts, pending = {chart.mode: chart for chart in scheme.charts}, self.pending
        if pending and not (
            scheme.spec.subgroup and pending.values.shape[1] == len(scheme.stations)
        ):
            return False
        return all(mode in charts and one.fits(charts[mode]) for mode, one in self.tracks.items())

    def save(self, path: files.PathLike) -> None:
        files.save(path, self.to_json())

    def to_json(self) -> bytes:
        return FORMAT.encode(recorded(self, StateRecord))

    @staticmethod
    def load(source: files.PathLike | bytes) -> State:
        """Open a state saved with `save`, from a path or from the file's bytes."""
        return FORMAT.load(source, lambda record: converted(record, State))
