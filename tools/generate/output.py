"""The command line that the generators share."""

import argparse
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include/onnxdet"
PACKAGE = INCLUDE.parents[1] / "python/onnxdet"


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    return parser


def write_or_check(parser: argparse.ArgumentParser, files: dict[Path, str], owned_folder: Path | None = None) -> None:
    """Writes the files, and removes any other from `owned_folder`. With --check it fails instead of changing one."""
    check = parser.parse_args().check
    for path, text in files.items():
        if not check:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is out of date: run {parser.prog}")
    for path in sorted(set(owned_folder.iterdir()) - files.keys()) if owned_folder else []:
        if check:
            sys.exit(f"{path} is no longer generated: run {parser.prog}")
        path.unlink()
