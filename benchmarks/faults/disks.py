"""Two ways to run out of disk that touch nothing but the run's own files and processes."""

import errno
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.faults.processes import Child, living

SMALL_DISK_MB = 512


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    """Mount a tmpfs, which takes root."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SMALL_DISK_MB}m,mode=755", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    """Take every free block of a `small_disk`, so that a write that needs one fails with ENOSPC."""
    ballast = folder / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            for _ in range(SMALL_DISK_MB + 1):
                file.write(bytes(2**20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def unwritable(child: Child, user: str | None) -> Iterator[None]:
    """Give a process and its children a file size limit of nothing, so that every write to a file fails with EFBIG."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    _limit(child, user, "0")
    try:
        yield
    finally:
        _limit(child, user, "unlimited" if before == resource.RLIM_INFINITY else str(before))


def _limit(child: Child, user: str | None, size: str) -> None:
    # The parent first, so that a child made later inherits it. As their user: root in a container may not do this.
    for pick in (slice(1), slice(1, None)):
        for process in living(child.family()[pick]):
            command = ["prlimit", f"--pid={process.pid}", f"--fsize={size}:"]
            done = subprocess.run(command, user=user, capture_output=True, text=True, check=False)
            if done.returncode and "No such process" not in done.stderr and living([process]):
                raise OSError(done.stderr)
