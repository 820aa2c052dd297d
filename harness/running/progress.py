"""The store as a race sees it: runs go in, and the user hears how it is going."""

import sys
import threading

from tqdm import tqdm

from ..records import Description, Entry, Outcome
from ..store import Store
from .lineup import Lineup


class Progress:
    def __init__(self, store: Store, lineup: Lineup, repeats: int, reuse: bool, quiet: bool) -> None:
        self._store, self._repeats, self._reuse, self._quiet = store, repeats, reuse, quiet
        total = repeats * sum(len(spec.cases) * len(entrants) for spec, entrants in lineup.problems)
        self._bar = tqdm(total=total, unit="run", disable=quiet or None, leave=False, dynamic_ncols=True)
        self._done: dict[str, int] = {}
        self._unrepeated: set[str] = set()
        self._lock = threading.Lock()

    def say(self, sentence: str) -> None:
        if not self._quiet:
            self._bar.write(sentence, file=sys.stderr)

    def describe(self, description: Description) -> None:
        self._store.describe(description)
        with self._lock:
            if description.problem in self._done:
                self.say(f"{description.problem}: its worker was lost, so it starts again on one host")
                self._bar.update(-self._done[description.problem])
            self._done[description.problem] = 0
        for note in description.notes:
            self.say(f"{description.problem}: {note}")

    def recall(self, key: str) -> Outcome | None:
        outcome = self._store.recall(key) if self._reuse else None
        if outcome and outcome.status != "converged":
            self._unrepeated.add(key)
        return outcome

    def stored(self, problem: str) -> dict[str, Outcome | None]:
        return {key: self.recall(key) for key in self._store.keys(problem)}

    def record(self, entry: Entry, key: str, outcome: Outcome | None) -> None:
        self._store.record(entry, key, outcome)
        unrepeated = outcome.status != "converged" if outcome else key in self._unrepeated
        steps = self._repeats if unrepeated and entry.repeat == 0 else 1
        with self._lock:
            self._done[entry.problem] += steps
            self._bar.set_description_str(f"{entry.problem}, {entry.solver}"[:50], refresh=False)
            self._bar.update(steps)

    def close(self) -> None:
        self._bar.close()
