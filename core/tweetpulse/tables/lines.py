"""A file or standard input, plain or gzipped, as blocks of whole lines."""

import codecs
import gzip
import io
import queue
import threading
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from tweetpulse.errors import TweetpulseError

STANDARD_INPUT = "-"
MAX_LINE_CHARS = 16_000_000
_READ_BYTES = 256 * 1024
_BLOCK_CHARS = 2_000_000
_BLOCK_PATIENCE_SECONDS = 0.02
_GZIP_MAGIC = b"\x1f\x8b"


class Stopped(Exception):
    """Reading was asked to stop. Unlike the end of a file, this may come in the middle of a row."""


class TextFile:
    """Text to be read in blocks. Raises at once if the file cannot be opened."""

    def __init__(self, path: str, encoding: str = "utf-8") -> None:
        self.path = path
        self.name = "standard input" if path == STANDARD_INPUT else path
        self.bytes_read = 0
        self.size: int | None = None
        """None for a pipe, which can be read only once."""
        try:
            "".encode(encoding)
        except LookupError:
            raise TweetpulseError(
                f"{encoding!r} is not an encoding; pass --encoding utf-8, cp1252, cp1254 or utf-16."
            ) from None
        self.encoding = encoding
        if path != STANDARD_INPUT and not Path(path).is_fifo():
            with self._open():
                self.size = Path(path).stat().st_size

    def blocks(self, stop: threading.Event | None = None) -> Generator[list[str], None, None]:
        """Yield lines without their endings, as soon as a slow writer pauses.

        Damage (a cut-off archive, the wrong encoding) is raised after the blocks before it,
        and so is `Stopped` once `stop` is set.
        """
        pieces: queue.Queue[str | Exception | None] = queue.Queue(maxsize=8)
        closed = threading.Event()
        # A read from a pipe cannot be interrupted, so it gets a thread that nobody waits for.
        threading.Thread(target=self._pump, args=(pieces, closed), daemon=True).start()
        unfinished = ""
        try:
            while not (stop and stop.is_set()):
                text, end = _gather(pieces)
                if text:
                    *lines, unfinished = (unfinished + text).split("\n")
                    if lines:
                        yield lines
                if len(unfinished) > MAX_LINE_CHARS:
                    raise TweetpulseError(
                        f"{self.name} has a line of over {MAX_LINE_CHARS:,} characters; "
                        "save it with one post to a line."
                    )
                if isinstance(end, Exception):
                    raise end
                if end:
                    if unfinished:
                        yield [unfinished]
                    return
            raise Stopped
        finally:
            closed.set()
            while not pieces.empty():  # The thread may be waiting for room.
                pieces.get()

    def _open(self) -> io.BufferedReader:
        try:
            if self.path == STANDARD_INPUT:
                return open(0, "rb", closefd=False)
            return Path(self.path).open("rb")
        except OSError as error:
            raise TweetpulseError(
                f"Cannot read {self.name} ({error.strerror}); give the path of a CSV or JSON lines file."
            ) from None

    def _pump(self, pieces: "queue.Queue[str | Exception | None]", closed: threading.Event) -> None:
        try:
            for text in self._decode():
                pieces.put(text)
                if closed.is_set():
                    return
            pieces.put(None)
        except Exception as error:
            pieces.put(error)

    def _decode(self) -> Iterator[str]:
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
        try:
            with self._open() as raw:
                stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
                while data := stream.read1(_READ_BYTES):
                    self.bytes_read = raw.tell() if self.size else 0
                    yield decoder.decode(data)
                yield decoder.decode(b"", final=True)
        except UnicodeError:
            raise TweetpulseError(
                f"{self.name} is not {self.encoding} text; run again with its --encoding "
                "(Excel saves cp1252, cp1254 in Turkey, or utf-16)."
            ) from None
        except (EOFError, OSError, zlib.error) as error:
            raise TweetpulseError(
                f"{self.name} is cut off or damaged ({error}); fetch it again and rerun to complete it."
            ) from None


def _gather(pieces: "queue.Queue[str | Exception | None]") -> tuple[str, Exception | bool]:
    """Take the text that is ready, and how the stream ended if it did."""
    taken: list[str] = []
    size = 0
    while size < _BLOCK_CHARS:
        try:
            piece = pieces.get(timeout=_BLOCK_PATIENCE_SECONDS if taken else 0.2)
        except queue.Empty:
            break
        if not isinstance(piece, str):
            return "".join(taken), piece or True
        taken.append(piece)
        # Small pieces count for more, so that a steady trickle still ends its block soon.
        size += max(len(piece), _BLOCK_CHARS // 64)
    return "".join(taken), False
