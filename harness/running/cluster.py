"""Racing on Dask distributed: one task per problem, so that all its solvers are timed on one host."""

import multiprocessing
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import cloudpickle

from ..records import Description, Entry, Outcome
from ..suite.settings import Settings
from .host import Host
from .lineup import Lineup
from .local import race_on
from .progress import Progress

CONNECT_SECONDS, POLL_SECONDS = 15, 0.2
_ONE_PROBLEM_AT_A_TIME = threading.Lock()  # in a Dask worker with several threads


@dataclass
class Courier:
    """The ledger of a task. It sends each run home as it ends, so that a lost worker loses only one."""

    send: Callable[[bytes], None]
    stored: dict[str, Outcome | None]

    def describe(self, description: Description) -> None:
        self.send(pickle.dumps(("describe", description)))

    def recall(self, key: str) -> Outcome | None:
        return self.stored.get(key)

    def record(self, entry: Entry, key: str, outcome: Outcome | None) -> None:
        self.send(pickle.dumps(("record", entry, key, outcome)))


def race_on_cluster(address: str, lineup: Lineup, settings: Settings, ledger: Progress) -> None:
    try:
        from distributed import Client, KilledWorker, Queue
    except ImportError:
        raise ValueError("--scheduler needs Dask: run `pip install distributed`") from None

    with Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        if not client.nthreads():
            ledger.say(f"waiting for workers to join {address}")
        mailbox = Queue(f"gapbench-{uuid.uuid4()}", client)
        inbox: deque[bytes] = deque()  # what Ctrl-C leaves here is delivered on the way out

        def deliver() -> None:
            inbox.extend(mailbox.get(batch=True))
            while inbox:
                action, *arguments = pickle.loads(inbox.popleft())
                getattr(ledger, action)(*arguments)

        tasks = []
        for problem in lineup.problems:
            share = cloudpickle.dumps(
                (replace(lineup, problems=[problem]), settings, ledger.stored(problem[0].name))
            )
            tasks.append(client.submit(_race_problem, share, mailbox.name, pure=False))
        try:
            # Dask itself starts a task again elsewhere when its worker dies.
            while not all(task.done() for task in tasks):
                time.sleep(POLL_SECONDS)
                deliver()
                for task in tasks:
                    if task.status == "error":
                        task.result()
            client.gather(tasks)
        except KilledWorker as error:
            raise OSError(f"Dask gave up on a problem whose workers kept dying: {error}") from None
        finally:
            with suppress(OSError):
                deliver()
                mailbox.close()


def _race_problem(share: bytes, mailbox: str) -> None:
    from distributed import Queue, get_client, get_worker

    lineup, settings, stored = pickle.loads(share)
    worker = get_worker()
    key = worker.get_current_task()
    queue = Queue(mailbox, get_client())

    def send(message: bytes) -> None:
        if worker.state.tasks[key].state == "cancelled":
            raise ValueError("the race was stopped")
        queue.put(message)

    multiprocessing.current_process().daemon = False  # or Python would not let it start our workers
    with closing(queue), _ONE_PROBLEM_AT_A_TIME, Host(settings) as host:
        race_on(host, lineup, Courier(send, stored))
