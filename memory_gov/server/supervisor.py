"""Keeps the workers running."""

from uvicorn.supervisors import Multiprocess


class Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # uvicorn holds both ends of the pipe that it pings a worker through, so a worker that dies before it answers
        # looks merely slow. No worker would be replaced, and no signal heeded, until the health check timed out.
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()
