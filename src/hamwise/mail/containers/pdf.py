"""Take the text and links out of the first pages of PDF files, with pypdf.

A PDF can be built to take any time and memory, and a call into a library cannot be stopped. So it is read
by a second process, which ends itself at a limit, and is kept for the next message if it has not. That
process runs this file as a script. Pictures are not read, and nor is a PDF that needs a password.
"""

import atexit
import faulthandler
import io
import json
import marshal
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

MAX_PAGES = 3  # of each file; a lure is on the first
MAX_SECONDS = 1.5  # for the files of one message; an invoice takes about 0.05
MAX_MEMORY_BYTES = 100_000_000  # Linux enforces it. Elsewhere the next limit and the time bound the memory
_MAX_STREAM_BYTES = 4_000_000  # of one page or font, unpacked
_MAX_PAGE_CHARS = 20_000
_MAX_PAGE_LINKS = 100

_idle: list[subprocess.Popen[bytes]] = []  # readers that wait for a message; each thread takes its own


def pdf_texts(files: list[bytes]) -> list[str]:
    """Return the links and text of each file, as far as they could be read."""
    texts = [""] * len(files)
    with suppress(OSError):  # no process can be started, or it has been killed
        try:
            reader = _idle.pop()
        except IndexError:
            pipe, command = subprocess.PIPE, [sys.executable, "-P", __file__]
            reader = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert reader.stdin and reader.stdout
        with suppress(OSError, ValueError):
            reader.stdin.write(marshal.dumps(files))
            reader.stdin.flush()
            while (line := reader.stdout.readline()).strip():
                at, text = json.loads(line)
                texts[at] += text.encode(errors="replace").decode() + "\n"
            if line and not _idle:
                _idle.append(reader)
                return texts
        _end(reader)
    return texts


def _end(reader: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), reader:
        reader.kill()


def _serve() -> None:
    """Answer each list of files with a line for each piece of text, and then an empty line."""
    import pypdf

    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):  # a lower limit is set already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    kinds = ("zlib", "lzw", "run_length", "brotli", "array_based_stream")
    limits: dict[str, int] = {f"{kind}_maximum_output_length": _MAX_STREAM_BYTES for kind in kinds}
    with pypdf.apply_configuration(None, **limits):
        while True:
            files = marshal.load(
                sys.stdin.buffer
            )  # it raises, and so ends this process, when hamwise has gone
            faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
            for at, data in enumerate(files):
                with suppress(Exception):  # a damaged file raises errors of any kind
                    for text in _pieces(data):
                        print(json.dumps([at, text]), flush=True)
            faulthandler.cancel_dump_traceback_later()
            print(flush=True)


def _pieces(data: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    for page in PdfReader(io.BytesIO(data)).pages[:MAX_PAGES]:
        for annotation in (page.annotations or [])[:_MAX_PAGE_LINKS]:
            with suppress(KeyError, TypeError):  # it is no link
                address = annotation.get_object()["/A"]["/URI"]
                yield (address.decode("latin-1") if isinstance(address, bytes) else str(address))[:2000]
        yield page.extract_text()[:_MAX_PAGE_CHARS]


if __name__ == "__main__":
    _serve()
else:
    atexit.register(lambda: list(map(_end, _idle)))
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_idle.clear)
