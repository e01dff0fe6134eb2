"""Reading values as people type them, and saying briefly what is wrong with them."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from signrelu.errors import SignReLUError, unknown


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and "e" in value.lower():
        try:
            return float(value)  # so that 1e4 can be a whole number
        except ValueError:
            return value
    return value


def _word(value: Any) -> Any:
    return str(value).strip().lower()  # Papermill turns the word None into None


def items(value: Any) -> list[Any]:
    """A list from a list, one value, or text such as `1,2,3` and `[1, 2, 3]`."""
    if isinstance(value, str):
        pieces = (piece.strip().strip("'\"") for piece in value.strip().strip("[]()").split(","))
        return [piece for piece in pieces if piece]
    if isinstance(value, Iterable) and not callable(value):
        return [
            item.item() if isinstance(item, numbers.Number) and hasattr(item, "item") else item
            for item in value
        ]
    return [value]


Real = Annotated[float, BeforeValidator(_number)]
Whole = Annotated[int, BeforeValidator(_number)]
AnyCase = BeforeValidator(_word)


def as_typed(default: object, **rules: Any) -> Any:
    """A field whose default is written as a user would type it, and is read in the same way."""
    return Field(default, **rules)


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, or raise a one-line error about the first that is wrong."""
        for name in values:
            if name not in cls.model_fields:
                raise unknown("parameter", str(name), cls.model_fields)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            setting = problem["loc"][0]
            raise SignReLUError(f"{setting}: {reason} (got {problem['input']!r}).") from None
