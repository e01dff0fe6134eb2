"""The `signrelu` command: arguments in, one call, output out."""

import sys
from collections.abc import Sequence

from signrelu.cli import commands
from signrelu.cli.arguments import parse
from signrelu.errors import SignReLUError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        getattr(commands, options.command)(options)
    except BrokenPipeError:  # as in `signrelu export | head`
        sys.stdout = None  # or Python reports the same error again as it exits
    except SignReLUError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except KeyboardInterrupt:
        _fail("Interrupted. Any training goes on from its last checkpoint when it is run again.")
        return INTERRUPTED
    return 0


def _fail(message: str) -> int:
    print(f"signrelu: {message}", file=sys.stderr)
    return 1
