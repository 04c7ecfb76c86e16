"""Rows through a model. Only the photometry goes to the child, which works on one batch while the next is sent."""

import contextlib
import itertools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ._child import Child, PhotozError
from ._progress import Progress
from ._tables import Rows

# As the command reads files, so that the check of units sees the same rows.
BATCH_ROWS = 4096
# A child keeps this many combinations of a model, settings and columns ready.
SLOTS = 8


@dataclass(frozen=True)
class Plan:
    slot: int
    read: list[int]
    kept: list[int]
    sent: pa.Schema
    metadata: dict[str, str]
    window: int


def plan_for(child: Child, model: bytes, args: list[str], stamps: Hashable, schema: pa.Schema) -> Plan:
    stream = schema.serialize().to_pybytes()
    key = (model, *args, stamps, stream)
    plan: Plan | None = child.plans.pop(key, None)
    if plan is None:
        if len(child.plans) == SLOTS:
            del child.plans[next(iter(child.plans))]
        slot = min(set(range(SLOTS)) - {other.slot for other in child.plans.values()})
        child.ask("hold", model, name="model")
        reply = child.ask("prepare", stream, args=args, slot=slot).value
        read, kept = (_positions(schema, set(reply[part])) for part in ("read", "kept"))
        sent = pa.schema(schema.field(i).remove_metadata() for i in read)
        plan = Plan(slot, read, kept, sent, reply["metadata"], reply["window"])
    child.plans[key] = plan
    return plan


def _positions(schema: pa.Schema, names: set[str]) -> list[int]:
    return [i for i, name in enumerate(schema.names) if name in names]


def estimated(child: Child, plan: Plan, rows: Rows, progress: Progress) -> Any:
    """The added columns, as rows gathers them."""
    photometry = pa.Table.from_arrays([rows.column(i) for i in plan.read], schema=plan.sent)
    try:
        return rows.gather(_answers(child, plan, photometry, progress))
    except PhotozError:
        while child.unanswered and child.process.returncode is None:
            with contextlib.suppress(PhotozError):
                child.receive()
        raise


def _answers(child: Child, plan: Plan, photometry: pa.Table, progress: Progress) -> Iterator[pa.RecordBatch]:
    starts, done = iter(range(0, max(photometry.num_rows, 1), BATCH_ROWS)), 0

    def send(batches: int) -> None:
        for start in itertools.islice(starts, batches):
            child.send("enrich", _encode(photometry.slice(start, BATCH_ROWS)), slot=plan.slot, check=start == 0)

    send(plan.window)
    while child.unanswered:
        batch = pa.ipc.open_stream(child.receive().body).read_next_batch()
        send(1)
        done += batch.num_rows
        progress.show("estimating", done, photometry.num_rows)
        yield batch


def _encode(part: pa.Table) -> pa.Buffer:
    batch = part.combine_chunks().to_batches()[0] if part.num_rows else pa.RecordBatch.from_pylist([], part.schema)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, part.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()
