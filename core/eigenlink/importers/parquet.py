"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO

import msgspec

from eigenlink.importers.objects import Objects
from eigenlink.importers.report import FileError
from eigenlink.importers.runs import CHUNK, Run

PARQUET_MAGIC = b"PAR1"


def read_parquet(file: IO[bytes]) -> Iterator[Run]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise FileError("Parquet needs pyarrow: pip install 'eigenlink[parquet]'") from None
    first = 1
    try:
        for batch in ParquetFile(file).iter_batches(CHUNK):
            # Python's times have no nanoseconds, and Parquet's are all counted in UTC.
            fields = [
                each.with_type(pyarrow.timestamp("us"))
                if pyarrow.types.is_timestamp(each.type)
                else each
                for each in batch.schema
            ]
            rows = batch.cast(pyarrow.schema(fields), safe=False).to_pylist()
            yield Objects.of(enumerate(msgspec.to_builtins(rows, enc_hook=str), first))
            first += len(rows)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise FileError(f"this Parquet file can't be read: {error}") from error
