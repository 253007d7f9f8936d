"""What ndpress tells of tensors and tasks."""

from dataclasses import dataclass
from typing import Any, Literal, Self


def _with(fields: dict[str, Any], **converted: Any) -> dict[str, Any]:
    return fields | converted


@dataclass(frozen=True)
class BaseUse:
    """What an archive takes from a base."""

    name: str
    """The file name that the base had when the archive was written."""
    same_len: int
    """The bytes of elements that are taken as they are."""
    difference_len: int
    """The bytes of elements that are stored as differences."""


@dataclass(frozen=True)
class Dependency:
    """The tensor that another shares its elements with, or is a difference from."""

    base: str | None
    """The name of the base that holds it, or None if it is in the same archive."""
    tensor: str
    same_len: int
    difference_len: int


@dataclass(frozen=True)
class TensorInfo:
    """A tensor in a file."""

    name: str
    member: str
    """The path of its file, if that is or was in a folder."""
    dtype: str
    """NumPy's name, or the format and the name of a type that ndpress only stores, as in `gguf:Q8_0`."""
    bits: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """As stored, in elements."""
    nbytes: int
    stored_len: int
    codec: str | None
    is_lossy: bool
    notes: tuple[tuple[str, str], ...]
    """What its source format says beyond all this."""
    dependency: Dependency | None

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        tuples = {key: tuple(fields[key]) for key in ("shape", "strides", "notes")}
        return cls(**_with(fields, **tuples, dependency=fields["dependency"] and Dependency(**fields["dependency"])))


@dataclass(frozen=True)
class Loss:
    """How far a result is from its original."""

    max_abs_error: float
    relative_rmse: float
    clamped: int
    """The elements that were beyond the codec's range."""
    non_finite_changes: int
    """The elements that became, or ceased to be, a NaN or an infinity: the sum of the next three."""
    became_nan: int
    became_infinite: int
    became_finite: int


@dataclass(frozen=True)
class TensorReport:
    """What a task did to one tensor."""

    info: TensorInfo
    loss: Loss
    is_rounded: bool
    """Whether this task put it through a lossy codec or into another type."""

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        return cls(**_with(fields, info=TensorInfo._of(fields["info"]), loss=Loss(**fields["loss"])))


@dataclass(frozen=True)
class Report:
    """What a task did."""

    input_format: str
    input_len: int
    output_len: int
    shared_len: int
    """The bytes of tensors that the archive takes from its own earlier ones."""
    removed_input: bool
    bases: list[BaseUse]
    tensors: list[TensorReport]
    loss: Loss
    warnings: list[str]
    damage: list[str]
    """What a salvage could not recover."""

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        tensors = [TensorReport._of(tensor) for tensor in fields["tensors"]]
        bases = [BaseUse(**base) for base in fields["bases"]]
        return cls(**_with(fields, tensors=tensors, bases=bases, loss=Loss(**fields["loss"])))


@dataclass(frozen=True)
class TensorDiff:
    """A tensor that differs between two inputs."""

    name: str
    change: Literal["added", "removed", "changed"]
    first: TensorInfo | None
    second: TensorInfo | None
    changed_elements: int | None
    """None unless both are numbers of one shape."""
    loss: Loss

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        sides = {side: fields[side] and TensorInfo._of(fields[side]) for side in ("first", "second")}
        return cls(**_with(fields, **sides, loss=Loss(**fields["loss"])))


@dataclass(frozen=True)
class Diff:
    """How the tensors of two inputs differ. It is false if they are the same."""

    tensors: list[TensorDiff]
    unchanged: int
    warnings: list[str]

    def __bool__(self) -> bool:
        return bool(self.tensors)

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        return cls(**_with(fields, tensors=[TensorDiff._of(tensor) for tensor in fields["tensors"]]))
