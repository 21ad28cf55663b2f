"""The errors a user can cause. Each message is one sentence with the cause and the remedy."""


class StationwatchError(Exception):
    """Root of every error a user can cause."""


class ReadError(StationwatchError):
    """The input cannot be read as a table of readings."""

    def __init__(self, message: str, *, named: bool = False):
        super().__init__(message)
        self.named = named  # whether the message says which input it is about


class NoRowsError(ReadError):
    """The input holds no row of readings, or none yet."""


class AmbiguousError(ReadError):
    """The input can be read in more than one way; setting `option` to one of `choices` decides."""

    def __init__(self, message: str, option: str = "", choices: dict[str, str] | None = None):
        super().__init__(message)
        self.option = option
        self.choices = choices or {}


class FitError(StationwatchError):
    """No baseline can be fitted to this reference with these settings."""


class ScoreError(StationwatchError):
    """The data, row or station asked for does not go with the baseline."""


class AbsentStationsError(ScoreError):
    """The data lacks some of a baseline's `stations`; it can be judged on the others."""

    def __init__(self, message: str, stations: list[str] | None = None):
        super().__init__(message)
        self.stations = stations or []  # as the baseline names them


class FileError(StationwatchError):
    """A saved file cannot be opened or written."""


class WorkspaceError(StationwatchError):
    """The workspace cannot be used, or does not hold what was asked for."""
