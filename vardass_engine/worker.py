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
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from vardass_engine.errors import plain_message
from vardass_engine.line import Job, Line
from vardass_engine.paths import serve_others, within


class WorkerError(RuntimeError):
    """A job raised an error, or its process ended."""


class Worker:
    """Calls the function `"module:name"` in another process, for whoever submitted the job."""

    def __init__(self, function: str, *, background: bool = False) -> None:
        """A `background` worker yields the CPU to everything else."""
        self._arguments = [function, str(10 if background else 0)]
        self._process: subprocess.Popen[str] | None = None
        self._dispatcher = threading.Thread(target=self._hand_out_jobs, daemon=True)
        self.line = Line()
        self._guard = threading.Lock()

    def warm(self) -> subprocess.Popen[str]:
        """Start the process unless it is running, so that its imports are done before a job."""
        with self._guard:
            if not self._dispatcher.is_alive():
                self._dispatcher.start()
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
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            return self._process

    def submit(self, **arguments: Any) -> Job:
        """Queue a call."""
        self.warm()
        self.line.join(job := Job(arguments))
        return job

    def _hand_out_jobs(self) -> None:
        while True:
            job = self.line.take()
            try:
                self._call(job)
            except Exception as error:  # whatever it is, later jobs must not wait for ever
                job.set_exception(WorkerError(str(error)))
            else:
                job.set_result(None)

    def _call(self, job: Job) -> None:
        request, process = json.dumps([job.visitor, job.arguments]), self.warm()
        assert process.stdin
        assert process.stdout
        try:
            print(request, file=process.stdin, flush=True)
            failure, is_sound = json.loads(process.stdout.readline())
            if not is_sound:  # after a CUDA error, for one, every later job would fail too
                process.kill()
                process.wait()
        except (OSError, ValueError):
            process.kill()
            failure = f"The worker ended with code {process.wait()}, perhaps for lack of memory."
        if failure:
            raise WorkerError(failure)


def _serve(function: str, niceness: str) -> None:
    """Answer each line of arguments with any error, and whether the process can still be used."""
    if sys.platform != "win32":
        os.nice(int(niceness))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # so that a library's prints cannot pass for replies
    requests: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)  # the parent is gone, even if it was killed

    serve_others()
    call = pkgutil.resolve_name(function)  # first: on Windows a waiting read can hang an import
    threading.Thread(target=listen, daemon=True).start()
    while True:
        (visitor, arguments), failure, is_sound = json.loads(requests.get()), None, True
        try:
            with within(visitor):
                call(**arguments)
        except Exception as error:
            if not (failure := plain_message(error)):
                failure, is_sound = str(error) or type(error).__name__, False
                traceback.print_exc()
        print(json.dumps([failure, is_sound]), file=replies, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
