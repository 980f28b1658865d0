"""Windows' own build of Python, run under Wine. `.ci/windows` installs it."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

from support.commands import finish
from support.programs import lacking, need

ROOT = Path(__file__).parents[2]
_INSTALLED = ROOT / ".venv/windows"


def windows_path(path):
    return "Z:" + os.fspath(path).replace("/", "\\")


class Windows:
    """Runs programs in `folder`. The installed commands import this checkout's source."""

    def __init__(self, folder):
        self._wine = need("wine")
        if not (_INSTALLED / "python/Scripts/hamwise.exe").exists():
            lacking("Windows' Python is not installed: run .ci/windows")
        self.folder = folder
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": os.fspath(folder),
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": os.fspath(_INSTALLED / "wine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "WINEPATH": ";".join(windows_path(_INSTALLED / part) for part in ("python", "python/Scripts")),
            "PYTHONPATH": windows_path(ROOT / "src"),
            "HAMWISE_HOME": windows_path(folder / "home"),
        }

    def at_start(self, code):
        """Have every Python process run this first."""
        (self.folder / "sitecustomize.py").write_text(dedent(code))
        self.environment["PYTHONPATH"] += ";" + windows_path(self.folder)

    @contextmanager
    def started(self, program, *arguments):
        command = [self._wine, program, *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)  # Wine refuses plain files
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, program, *arguments, input=b""):
        with self.started(program, *arguments) as process:
            return finish(process, input)

    def hamwise(self, *arguments, input=b""):
        """The output of a command that must succeed."""
        result = self.run("hamwise.exe", *arguments, input=input)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()
