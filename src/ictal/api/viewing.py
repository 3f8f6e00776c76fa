"""One recording, open for reading: all that ``ictal view`` shows and saves.

The first page needs the reader alone. Everything heavier is imported and computed once it is asked for.
"""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import asdict
from datetime import UTC
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ictal import eeg
from ictal.eeg.traces import AVERAGE, Filters, OtherInput, outline, page_montages
from ictal.errors import IctalError, choose

if TYPE_CHECKING:
    from ictal.api.candidates import Candidates
    from ictal.cohorts.reviews import Review, ReviewFile

MOST_TRACES = 256


class Page(Filters):
    """``count`` of a montage's traces from the ``first``, then the first ``inputs`` of the other inputs."""

    start_s: float = Field(ge=0, le=1e9)
    length_s: float = Field(ge=0.1, le=600)
    columns: int = Field(ge=1, le=8192)
    montage: str
    first: int = Field(0, ge=0)
    count: int = Field(MOST_TRACES, ge=1, le=MOST_TRACES)
    inputs: int = Field(0, ge=0, le=MOST_TRACES)


class Viewing:
    """Its methods may be called from several threads. They return plain values, or raise ``IctalError``."""

    def __init__(self, path: str | Path, run: str | Path | None = None) -> None:
        self.recording = eeg.read(path)
        self.run = None if run is None else Path(run).expanduser()
        if self.run and not (self.run / "results.json").is_file():
            raise IctalError(f"{run} is not a finished run. Give the folder that `ictal study` wrote.")
        self.montages, self.inputs = page_montages(self.recording), OtherInput.all_of(self.recording)
        self._columns: list[dict[str, Any]] = []
        self._jobs: dict[Callable[[], Any], Future[Any]] = {}
        self._lock, self._asking = Lock(), Lock()

    def described(self) -> dict[str, Any]:
        """``clock_s`` is the start, in seconds since 1970 as the recording's own clock counts them."""
        recording = self.recording
        return {
            "name": recording.path.name.encode(errors="replace").decode(),
            "sfreq": recording.sfreq,
            "clock_s": recording.start.replace(tzinfo=UTC).timestamp() if recording.start else None,
            "segments": recording.segments,
            "intracranial": recording.intracranial,
            "montages": {
                name: [{"name": trace.name, "side": trace.side, "chain": trace.chain} for trace in traces]
                for name, traces in self.montages.items()
            },
            "inputs": [{"name": one.name, "unit": one.unit, "size": one.size} for one in self.inputs],
            "notes": [note._asdict() for note in recording.annotations],
            "repairs": [str(repair) for repair in recording.repairs if repair.kind != "left_out"],
            "has_run": self.run is not None,
        }

    def page(self, asked: dict[str, Any]) -> bytes:
        """Little-endian float32, shaped (traces and inputs, columns, 2): each column's lowest and highest value."""
        page = Page(**asked)
        sums = [trace.terms for trace in choose("montage", page.montage, self.montages)]
        if page.first >= len(sums):
            raise IctalError(f"The montage {page.montage} has only {len(sums)} traces.")
        edges_s = np.linspace(page.start_s, page.start_s + page.length_s, page.columns + 1)
        shown = slice(page.first, page.first + page.count)
        if page.montage == AVERAGE:
            traces = outline(self.recording, sums, True, page, edges_s)[shown]
        else:
            traces = outline(self.recording, sums[shown], False, page, edges_s)
        others = [one.outline(page, edges_s) for one in self.inputs[: page.inputs]]
        return np.concatenate([traces, *others], dtype="<f4").tobytes()

    def trends(self, known: int) -> dict[str, Any]:
        """The overview's columns after the first ``known``, as far as they are computed."""
        job = self._started(self._fill_trends)
        if done := job.done():
            job.result()
        columns = self._columns[known:]
        return {"done": done, "columns": columns} | (self._layout if columns else {})

    def model(self) -> dict[str, Any] | None:
        """None while the model is at work."""
        job = self._started(self._candidates)
        return job.result().described() if job.done() else None

    def why(self, candidate: str) -> list[dict[str, Any]]:
        with self._asking:
            return self._started(self._candidates).result().why(candidate)

    def review(self, step: bytes | None = None) -> dict[str, Any]:
        """The review as it stands on disk, after adding any ``step``, which is JSON."""
        from ictal.cohorts.reviews import Step

        with self._lock:
            review: Review = self._file.read() if step is None else self._file.add(Step.model_validate_json(step))
        return {
            "events": [asdict(event) for event in review.events],
            "read": review.read.tolist(),
            "last": review.last and review.last.model_dump(),
            "damaged": review.damaged,
            "beside": self._file.path.parent == self.recording.path.parent,
        }

    def export(self, form: str) -> tuple[str, bytes]:
        """A file's name and content."""
        from ictal.cohorts.review_exports import EXPORTS

        with TemporaryDirectory(prefix="ictal-") as folder:
            path = choose("export", form, EXPORTS)(self._file.read(), self.recording, Path(folder))
            return path.name, path.read_bytes()

    @cached_property
    def _file(self) -> "ReviewFile":
        from ictal.cohorts.reviews import ReviewFile

        return ReviewFile(self.recording)

    def _fill_trends(self) -> None:
        from ictal.eeg.trends import HZ, Trends

        trends = Trends(self.recording)
        self._layout = {"column_s": trends.column_s, "sides": list(trends.sides), "top_hz": HZ[-1]}
        self._layout["aeeg_channels"] = trends.aeeg_channels
        for column in trends.columns():
            self._columns.append(vars(column))
            if job := self._jobs.get(self._candidates):
                wait([job])  # the model goes first: the two at once would slow the pages, and add up in memory

    def _candidates(self) -> "Candidates":
        from ictal.api.candidates import Candidates

        if self.run is None:
            raise IctalError("No run was given. Start `ictal view` with --run.")
        return Candidates(self.run, self.recording.path)

    def _started(self, work: Callable[[], Any]) -> Future[Any]:
        """Do ``work`` once, on a thread that does not hold up Ctrl-C."""

        def run(job: Future[Any]) -> None:
            try:
                job.set_result(work())
            except Exception as error:  # raised again for whoever asks
                job.set_exception(error)

        fresh: Future[Any] = Future()
        if (job := self._jobs.setdefault(work, fresh)) is fresh:
            Thread(target=run, args=(job,), daemon=True).start()
        return job
