"""One project's verification, from its first event to its last row."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tqdm import tqdm

from memory_gov.access.models import Project
from memory_gov.audit.models import Chain
from memory_gov.audit.verification import BrokenChain, verified_events
from memory_gov.ops.checkpoints import Checkpoint
from memory_gov.ops.snapshots import snapshot
from memory_gov.ops.tables import batches, rows_of
from memory_gov.ops.verify.faults import Fault
from memory_gov.ops.verify.members import changed_rights
from memory_gov.ops.verify.rows import changed_rows, checked_models, vanished_rows

FAULTS_KEPT = 20


@dataclass
class Findings:
    events: int = 0
    rows: int = 0
    fault_count: int = 0
    faults: list[Fault] = field(default_factory=list)  # The earliest few, in the chain's order.


def verify_project(
    project: Project, checkpoints: Sequence[Checkpoint] = (), *, show_progress: bool = False
) -> Findings:
    """Check the project as it stands at one moment. Memory does not grow with the chain."""
    findings = Findings()

    def counted(faults: Iterator[Fault]) -> Iterator[Fault]:
        for fault in faults:
            findings.fault_count += 1
            yield fault

    with snapshot(), tqdm(desc=project.slug, unit="", leave=False, disable=not show_progress) as bar:
        faults = counted(_faults(Project.objects.get(pk=project.pk), checkpoints, findings, bar))
        try:
            findings.faults = heapq.nsmallest(FAULTS_KEPT, faults, key=lambda fault: fault.seq or math.inf)
        except BrokenChain as broken:  # Nothing can be compared with a chain that is not whole.
            findings.faults, findings.fault_count = [Fault(str(broken), broken.seq)], 1
    return findings


def _faults(project: Project, checkpoints: Sequence[Checkpoint], findings: Findings, bar: tqdm) -> Iterator[Fault]:
    chain = Chain.objects.filter(pk=project.chain_id).first()
    if chain is None:
        raise BrokenChain(1, "is missing, with the whole chain")
    if not bar.disable:
        bar.reset(chain.seq + sum(rows_of(model, project).count() for model in checked_models()))
    for events in batches(verified_events(chain)):
        yield from vanished_rows(project, events)
        findings.events += len(events)
        bar.update(len(events))
    if beyond := chain.events.filter(seq__gt=chain.seq).order_by("seq").first():
        raise BrokenChain(beyond.seq, f"({beyond.verb}) lies beyond the chain's head")
    yield from _departures(chain, checkpoints)

    def advance(rows: int) -> None:
        findings.rows += rows
        bar.update(rows)

    for model in checked_models():
        yield from changed_rows(project, model, advance)
    yield from changed_rights(project)


def _departures(chain: Chain, checkpoints: Sequence[Checkpoint]) -> Iterator[Fault]:
    """The chain is whole, so one matching hash vouches for every event up to it."""
    sound = 0
    for checkpoint in sorted(checkpoints, key=lambda each: each.seq):
        signed = f"the checkpoint of {checkpoint.at}"
        if checkpoint.seq > chain.seq:
            cut = f"event {chain.seq + 1} is missing: {signed} reaches event {checkpoint.seq}"
            yield Fault(f"{cut}, so the chain was cut short", chain.seq + 1)
            return
        if not chain.events.filter(seq=checkpoint.seq, hash=checkpoint.hash).exists():
            rewritten = f"the chain was rewritten between events {sound + 1} and {checkpoint.seq}"
            yield Fault(f"event {checkpoint.seq} is not the one that {signed} signed: {rewritten}", sound + 1)
            return
        sound = checkpoint.seq
