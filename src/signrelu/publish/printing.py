"""A page as a PDF, printed by Chromium."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from signrelu.errors import SignReLUError
from signrelu.paths import write_whole

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
OPTIONS = (
    "--headless --disable-gpu --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-pdf-header-footer"
)


def browser() -> str:
    if found := next(filter(None, map(shutil.which, BROWSERS)), None):
        return found
    raise SignReLUError(f"A PDF needs one of these on the PATH: {', '.join(BROWSERS)}.")


def print_page(program: str, page: Path, pdf: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        printed = Path(scratch, "page.pdf")
        options = [*OPTIONS.split(), f"--user-data-dir={scratch}", f"--print-to-pdf={printed}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.append("--no-sandbox")  # it will not start as root otherwise
        done = subprocess.run([program, *options, page.as_uri()], capture_output=True, text=True)
        if not printed.exists():
            raise SignReLUError(f"{program} printed nothing: {done.stderr.strip()[-200:]}")
        write_whole(pdf, printed.read_bytes())
