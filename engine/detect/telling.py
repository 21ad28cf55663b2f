"""A fault in words and numbers: the reading that it was raised on, then its course."""

from dataclasses import dataclass
from functools import cached_property

from engine import words
from engine.control.scheme import Scheme
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.detect.events.finding import Finding
from engine.detect.events.tally import ALARM, ALL, Sum, Tally

_TOLD = 2  # suspects that get a sentence of their own

Numbers = tuple[float, float, float, float]  # a reading, its expected value, and the interval


@dataclass(frozen=True, eq=False)
class Telling:
    scheme: Scheme
    found: Finding
    zone: str | None

    @cached_property
    def kinds(self) -> list[str]:
        return self.found.fault.kinds(self.found.chart, self.scheme.spec.on_delay)

    @cached_property
    def blamed(self) -> list[Tally]:
        """A tally for each suspect, the worst first; of runs, the one that lasted longest."""
        fault = self.found.fault
        if self.kinds[0] in self.found.chart.run_checks:
            runs = [one for one in fault.tallies if one.run == self.kinds[0]]
            return sorted(runs, key=lambda one: (-one.end.row, one.station))
        return fault.suspects()

    @cached_property
    def lead(self) -> Tally:
        """The one that the event is told by."""
        tallies = self.found.fault.tallies
        return next(iter([*self.blamed, *(t for t in tallies if t.station == ALL), *tallies]))

    @cached_property
    def numbers(self) -> Numbers | None:
        """Of the first suspect, in the quoted row, if that shows its fault."""
        lead = self.lead
        if lead.run or not (self.blamed and self._is_typical(lead)):
            return None
        return self._diagnosis(lead).numbers(lead.station)

    @property
    def offset(self) -> float | None:
        """The first suspect's size, in its units."""
        lead = self.lead
        return (
            float(f"{lead.size * lead.unit:.4g}")
            if self.blamed and lead.sums[Sum.READINGS]
            else None
        )

    @cached_property
    def summary(self) -> str:
        tallies, kind = self.found.fault.tallies, self.kinds[0]
        if kind in self.found.chart.run_checks:
            sentences = self._of_runs(kind)
        elif self.blamed:
            sentences = self._of_suspects()
        else:
            sentences = self._of_process()
        for other in sorted({one.run for one in tallies if one.run} - {kind}):
            sentences += self._of_runs(other)
        if (times := self.occurrences) > 1:
            sentences.append(f"It {'has come' if self.found.open else 'came'} {times:,} times.")
        return " ".join(sentences)

    @property
    def occurrences(self) -> int:
        return max(self.lead.occurrences, 1)

    def _of_suspects(self) -> list[str]:
        fault, sentences = self.found.fault, []
        for tally in self.blamed[:_TOLD]:
            quoted = (
                self.kinds[0] == ALARM
                and self._is_typical(tally)
                and self._diagnosis(tally).sentence(tally.station)
            )
            if not quoted:
                sentences.append(self._course(tally, self._subject([tally], self._goes_on(tally))))
                continue
            sentences.append(quoted)
            if tally.sums[Sum.READINGS] > 1:
                sentences.append(self._course(tally, "It has" if self._goes_on(tally) else "It"))
        if more := self._names(self.blamed[_TOLD:]):
            sentences.append(f"Also off: {words.names(more)}.")
        if fault.is_upset:
            sentences.append("The upset spread to other stations.")
        return sentences

    def _is_typical(self, tally: Tally) -> bool:
        """Whether it has a quote, and that does not lie on the other side from the fault."""
        if not tally.quote:
            return False
        numbers = self._diagnosis(tally).numbers(tally.station)
        return not numbers or tally.scatters or (numbers[0] - numbers[1]) * tally.size >= 0

    def _of_process(self) -> list[str]:
        lead, fault = self.lead, self.found.fault
        when = self._period(fault.start.when(self.zone), fault.end.when(self.zone), self.found.open)
        if self.kinds[0] != ALARM or not lead.quote or lead.quote.blamed:
            were = "have been" if self.found.open else "were"
            return [f"Many stations {were} off their usual levels {when}: a process-wide change."]
        return [self._diagnosis(lead).summary]

    def _of_runs(self, kind: str) -> list[str]:
        """A sentence for the stations that lasted longest, and one for the rest."""
        runs = [one for one in self.found.fault.tallies if one.run == kind]
        if not (check := self.found.chart.run_checks[kind]).is_fault:
            fault, going = self.found.fault, self.found.open
            when = self._period(fault.start.when(self.zone), fault.end.when(self.zone), going)
            return [f"{self._subject(runs, going)} {check.finding('', when)}."]
        last = max(one.end.row for one in runs)
        longest = sorted((one for one in runs if one.end.row == last), key=lambda one: one.station)
        first, going = longest[0], self._goes_on(longest[0])
        value = "one value"
        if len(longest) == 1 and first.quote and first.occurrences == 1:
            value = (
                f"{first.quote.evidence.as_read.readings[0, first.station]:.7g}{self._unit(first)}"
            )
        when = self._period(first.start.when(self.zone), first.end.when(self.zone), going)
        finding = check.finding(value, self._on_and_off(first) + when)
        sentences = [f"{self._subject(longest, going)} {finding}."]
        if sooner := self._names([one for one in runs if one not in longest]):
            sentences.append(f"So did {words.names(sooner)}, for part of that time.")
        return sentences

    def _course(self, tally: Tally, subject: str) -> str:
        when = self._period(
            tally.start.when(self.zone), tally.end.when(self.zone), self._goes_on(tally)
        )
        size = tally.unit * (tally.spread if tally.scatters else abs(tally.size))
        amount = f"about {words.number(float(f'{size:.3g}'), size)}{self._unit(tally)}"
        if tally.scatters:
            return f"{subject} scattered by {amount} {when}."
        return (
            f"{subject} read {amount} too {words.side(tally.size)} {self._on_and_off(tally)}{when}."
        )

    def _subject(self, tallies: list[Tally], going: bool) -> str:
        """Such as "Station 'a' has" or "Stations 'a' and 'b'", to go before a past participle."""
        noun, verb = ("Stations", " have") if len(tallies) > 1 else ("Station", " has")
        return f"{noun} {words.names(self._names(tallies))}{verb if going else ''}"

    def _goes_on(self, tally: Tally) -> bool:
        return self.found.open and any(
            (one.tally.station, one.tally.run) == (tally.station, tally.run)
            and not (tally.run and one.calm)
            for one in self.found.fault.spells
        )

    def _names(self, tallies: list[Tally]) -> list[str]:
        return [self.found.chart.stations[one.station] for one in tallies]

    def _unit(self, tally: Tally) -> str:
        return words.unit(self.scheme.units.get(self.found.chart.stations[tally.station]))

    def _diagnosis(self, tally: Tally) -> Diagnosis:
        assert tally.quote
        if (key := id(tally.quote)) not in self._diagnoses:
            self._diagnoses[key] = Diagnosis.of_quote(
                self.found.chart, self.scheme.units, tally.quote
            )
        return self._diagnoses[key]

    @cached_property
    def _diagnoses(self) -> dict[int, Diagnosis]:
        return {}

    @staticmethod
    def _on_and_off(tally: Tally) -> str:
        return "on and off " if tally.occurrences > 1 else ""

    @staticmethod
    def _period(start: str, end: str, going: bool) -> str:
        if going:
            return f"since {start}"
        return f"at {start}" if start == end else f"from {start} to {end}"
