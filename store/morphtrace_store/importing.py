"""Files into the store. What is wrong with one line or file does not hold up the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from morphtrace.errors import InputError
from morphtrace.redaction import Redactor
from morphtrace_store.ingest import read_file
from morphtrace_store.otlp.batch import GROUP_BYTES, Batch
from morphtrace_store.protocol import Store

_FAULTS_SHOWN = 5


@dataclass(slots=True)
class Imported:
    spans: int = 0
    events: int = 0
    skipped: int = 0
    rejected: int = 0
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def import_files(paths: Iterable[Path], store: Store, redactor: Redactor) -> Imported:
    imported = Imported()
    group = Batch()
    for path in paths:
        for batch in _batches(path, redactor, imported):
            imported.spans += len(batch.spans)
            imported.events += len(batch.events)
            group.spans += batch.spans
            group.events += batch.events
            group.size += batch.size
            if group.size >= GROUP_BYTES:
                store.write(group.spans, group.events)
                group = Batch()
    store.write(group.spans, group.events)
    return imported


def _batches(path: Path, redactor: Redactor, imported: Imported) -> Iterator[Batch]:
    """Yield what can be read of one file, and note the rest in `imported`."""
    faults = 0
    skipped: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    for item in read_file(path, redactor):
        if isinstance(item, InputError):
            faults += 1
            if faults <= _FAULTS_SHOWN:
                imported.errors.append(str(item))
        else:
            skipped += item.skipped
            rejected += item.rejected
            yield item
    if faults > _FAULTS_SHOWN:
        imported.errors.append(f"{path}: {faults - _FAULTS_SHOWN:,} more bad line(s).")
    imported.skipped += skipped.total()
    imported.rejected += rejected.total()
    imported.notes += [f"{path}: skipped {count:,}: {why}." for why, count in skipped.items()]
    imported.errors += [f"{path}: rejected {count:,}: {why}." for why, count in rejected.items()]
