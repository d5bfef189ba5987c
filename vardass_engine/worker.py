"""A process that does one kind of long job at a time, and ends when its parent does.

It is started with `python -m`, because `multiprocessing` would run the app's script again.
"""

import json
import os
import pkgutil
import subprocess
import sys
import threading
import traceback
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from vardass_engine.errors import InputError


class WorkerError(RuntimeError):
    """A job raised an error, or its process ended."""


class Worker:
    """Calls the function `"module:name"` in another process, in the order of submission."""

    def __init__(self, function: str, *, background: bool = False) -> None:
        """A `background` worker yields the CPU to everything else."""
        self._arguments = [function, str(10 if background else 0)]
        self._process: subprocess.Popen[str] | None = None
        self._jobs: SimpleQueue[tuple[Future[None], dict[str, Any]]] = SimpleQueue()
        self._guard = threading.Lock()

    def warm(self) -> subprocess.Popen[str]:
        """Start the process unless it is running, so that its imports are done before a job."""
        with self._guard:
            if self._process is None:
                threading.Thread(target=self._hand_out_jobs, daemon=True).start()
            if self._process is None or self._process.poll() is not None:
                # The package may be a checkout that was never installed.
                paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).resolve().parents[1])]
                search = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, *self._arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=os.environ | search,
                    start_new_session=True,  # Ctrl-C is for the parent
                )
            return self._process

    def submit(self, **arguments: Any) -> Future[None]:
        """Queue a call."""
        self.warm()
        job: Future[None] = Future()
        self._jobs.put((job, arguments))
        return job

    def _hand_out_jobs(self) -> None:
        while True:
            job, arguments = self._jobs.get()
            if error := self._call(arguments):
                job.set_exception(WorkerError(error))
            else:
                job.set_result(None)

    def _call(self, arguments: dict[str, Any]) -> str | None:
        process = self.warm()
        assert process.stdin
        assert process.stdout
        try:
            print(json.dumps(arguments), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())
        except (OSError, ValueError):
            return f"The worker ended with code {process.wait()}, perhaps for lack of memory."


def _serve(function: str, niceness: str) -> None:
    """Answer each line of arguments with a line that holds the error, or null."""
    if sys.platform != "win32":
        os.nice(int(niceness))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # so that a library's prints cannot pass for replies
    requests: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)  # the parent is gone, even if it was killed

    threading.Thread(target=listen, daemon=True).start()
    call = pkgutil.resolve_name(function)
    while True:
        arguments, failure = json.loads(requests.get()), None
        try:
            call(**arguments)
        except Exception as error:
            failure = str(error) or type(error).__name__
            if not isinstance(error, InputError):
                traceback.print_exc()
        print(json.dumps(failure), file=replies, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
