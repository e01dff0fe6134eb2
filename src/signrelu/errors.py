"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class SignReLUError(Exception):
    """A problem that the user can mend. The message names the cause in a line or two."""

    def _render_traceback_(self) -> list[str]:
        return [f"SignReLUError: {self}"]  # IPython shows this in place of a traceback


def unknown(kind: str, name: str, valid: Iterable[str]) -> SignReLUError:
    """An error that names the nearest valid choice, or all of them if none is near."""
    choices = list(valid)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = [
        by_lower_case[near] for near in get_close_matches(name.lower(), by_lower_case, 1, 0.5)
    ]
    hint = (
        f"Did you mean {nearest[0]!r}?" if nearest else f"Choices: {', '.join(choices) or 'none'}."
    )
    return SignReLUError(f"Unknown {kind} {name!r}. {hint}")


def one_line(error: BaseException) -> str:
    """Someone else's exception, cut down to fit in a message of ours."""
    first = next(iter(str(error).strip().splitlines()), "")
    return first if isinstance(error, SignReLUError) else f"{type(error).__name__}: {first}"
