"""The description of the architecture names only what exists."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "src/hamwise"
TEXT = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_the_files_that_are_named_exist():
    named = re.findall(r"`([\w.]+/[\w./]*)`", TEXT)
    assert named
    assert [name for name in named if not ((PACKAGE / name).exists() or (ROOT / name).exists())] == []


def test_every_package_has_its_place_among_the_layers():
    packages = [path.parent.name for path in PACKAGE.glob("*/__init__.py")]
    assert [name for name in packages if f"`{name}`" not in TEXT] == []
