"""Tell what kind of file a source is, by its content, and open it."""

import os

from mdlsel.messages import MdlselError, Note
from mdlsel.tables.delimited import DelimitedTable
from mdlsel.tables.options import ReadOptions
from mdlsel.tables.stream import Stream, unreadable
from mdlsel.tables.table import Table

_OTHER_FORMATS = {
    b"PK\x03\x04": "a spreadsheet or a zip archive; save the data as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz; pipe it through xzcat",
    b"BZh91AY": "compressed with bzip2; pipe it through bzcat",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstdcat",
    b"ARROW1\0": "an Arrow file; save it as Parquet",
    b"%PDF-": "a PDF file, not CSV or Parquet",
    b'{"': "JSON, not CSV or Parquet",
    b"[{": "JSON, not CSV or Parquet",
}


def open_table(source: str, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008 (it is frozen)
    """Open a text or Parquet file, a folder of Parquet files, a pipe, or '-' for standard input; read its head."""
    try:
        if source != "-" and os.path.isdir(source):
            from mdlsel.tables.parquet import files_in, open_parquet

            return open_parquet(source, files_in(source), options)
        stream = Stream(source)
        try:
            return _open_stream(source, stream, options)
        except BaseException:
            stream.close()
            raise
    except OSError as error:
        raise unreadable(error) from None


def _open_stream(source: str, stream: Stream, options: ReadOptions) -> Table:
    for start, what in _OTHER_FORMATS.items():
        if stream.start.startswith(start):
            raise MdlselError(f"this is {what}")
    # PAR1 is also a gene, and so the name of a column; in Parquet a control byte follows.
    if stream.start.startswith(b"PAR1") and any(byte < 32 and byte not in b"\t\r\n" for byte in stream.start):
        table = _open_parquet(source, stream, options)
    else:
        table = DelimitedTable(source, stream, options)
    if stream.compressed:
        table.notes.insert(0, Note("gzip", "the file is compressed with gzip"))
    return table


def _open_parquet(source: str, stream: Stream, options: ReadOptions) -> Table:
    from mdlsel.tables.parquet import File, open_parquet

    if stream.seekable:
        stream.close()
        return open_parquet(source, [File(os.path.abspath(source))], options)
    import tempfile

    # Parquet keeps its index at the end, so a pipe has to be stored first.
    spool = tempfile.NamedTemporaryFile(prefix="mdlsel-", suffix=".parquet")  # noqa: SIM115
    try:
        spool.writelines(stream.chunks())
        spool.flush()
        stream.close()
        table = open_parquet(source, [File(spool.name)], options)
    except BaseException:
        spool.close()
        raise
    table.spool = spool
    return table
