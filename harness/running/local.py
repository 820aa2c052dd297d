"""Racing a line-up on this machine. A cluster runs this same code, a problem at a time."""

import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, wait

from threadpoolctl import threadpool_limits

from ...solvers import find_solver
from ..records import Outcome
from .cases import Heat, Ledger
from .host import Host, Lane
from .lineup import Lineup
from .staging import Staged

POLL_SECONDS = 0.1


def race_on(host: Host, lineup: Lineup, ledger: Ledger) -> None:
    """The calling thread only waits, so Ctrl-C cannot land between a run's end and its saving."""
    race = host.threads.submit(_race, host, lineup, ledger)
    try:
        while not wait([race], POLL_SECONDS).done:
            pass  # a wait without a limit would miss a signal that another thread received
        race.result()
    finally:
        host.stopping.set()


def _race(host: Host, lineup: Lineup, ledger: Ledger) -> None:
    heats, turn = _heats(host, lineup, ledger), threading.Lock()

    def work(lane: Lane) -> None:
        while not host.stopping.is_set():
            with turn:
                heat = next(heats, None)
            if heat is None:
                return
            heat.run(lane, ledger)

    host.environment  # noqa: B018 (loads the BLAS libraries that the next line limits)
    # The supervisor's own BLAS threads would spin on the solvers' cores.
    with threadpool_limits(1):
        lanes = [host.threads.submit(work, lane) for lane in host.lanes]
        for lane in wait(lanes, return_when=FIRST_EXCEPTION).done:
            lane.result()


def _heats(host: Host, lineup: Lineup, ledger: Ledger) -> Iterator[Heat]:
    excused, peers = dict(lineup.failures), {}
    for entrant in lineup.entrants:
        if entrant.source.kind == "outside":
            peer = find_solver(entrant.name)
            if advice := peer.missing():
                excused[entrant.label] = Outcome("unsupported", advice)
            elif peer.version:
                peers[peer.name] = peer.version()
    sources = [entrant.source for entrant in lineup.entrants if entrant.label not in excused]
    starting = [future for lane in host.lanes for future in host.introduce(sources, lane).values()]
    for spec, entrants in lineup.problems:
        staged = Staged(spec, host, host.environment | {"peers": peers})
        ledger.describe(staged.description)
        for future in starting:
            future.result()  # no run is timed while workers are still importing
        for place, case in enumerate(spec.cases):
            yield Heat(staged, case, place, entrants, excused, host.settings)
