"""Fetching a file from the first mirror that has it intact."""

import sys
from collections.abc import Sequence
from pathlib import Path

import pooch

from signrelu.errors import SignReLUError

CONNECT_SECONDS, STALL_SECONDS = 3, 30


def download(urls: Sequence[str], checksum: str | None, target: Path) -> Path:
    """Pooch writes to a temporary file first, so a broken download leaves nothing behind."""
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=(CONNECT_SECONDS, STALL_SECONDS))
    reason = ""
    for url in urls:
        print(f"Downloading {url}", file=sys.stderr)
        try:
            pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
        except ValueError:
            reason = "the checksum was wrong"
        except OSError as error:
            reason = error.strerror or type(error).__name__
        else:
            return target
    raise SignReLUError(
        f"Could not download {target.name} ({reason}). Put it at {target} by hand, "
        "or use --dataset digits, which needs no download."
    )
