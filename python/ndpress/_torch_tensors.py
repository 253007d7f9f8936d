"""Lends PyTorch's tensors to the library."""

from collections.abc import Hashable

import torch

from . import _dtypes
from ._dtypes import Elements
from ._errors import ArgumentError, UnsupportedError
from ._frameworks import CARRIERS
from ._save import Planned

_TWO_IN_A_BYTE = "float4_e2m1fn_x2"


def plan_tensor(name: str, tensor: object) -> Planned:
    if not isinstance(tensor, torch.Tensor):
        raise ArgumentError(f"{name!r} is invalid: expected a torch.Tensor, not {type(tensor).__name__}")
    _check_plain(name, tensor)
    dtype, bits, shape = str(tensor.dtype).removeprefix("torch."), 8 * tensor.element_size(), tuple(tensor.shape)
    if dtype == _TWO_IN_A_BYTE:
        if not shape:
            raise UnsupportedError(f"{name!r} is a scalar of {dtype}, which needs a dimension")
        bits, shape = 4, (*shape[:-1], 2 * shape[-1])

    def lend() -> Elements:
        carrier = CARRIERS[tensor.element_size()]
        array = tensor.detach().cpu().resolve_conj().resolve_neg().view(getattr(torch, carrier)).numpy()
        return _dtypes.elements(array, dtype if dtype in _dtypes.INTERPRETED else carrier)

    needs_copy = not tensor.is_cpu or tensor.is_conj() or tensor.is_neg()
    content = lend if needs_copy else lend()
    return Planned(name, _dtypes.text_of_name(dtype, "pytorch"), bits, shape, content, tensor.data_ptr())


def _check_plain(name: str, tensor: torch.Tensor) -> None:
    if tensor.layout != torch.strided or tensor.is_nested:
        raise UnsupportedError(f"{name!r} is sparse or nested; make it dense first")
    if tensor.is_quantized:
        raise UnsupportedError(f"{name!r} is quantized; save its int_repr() and its scale, or dequantize it")
    if tensor.is_meta:
        raise UnsupportedError(f"{name!r} is on the meta device, and has no data")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise UnsupportedError(f"{name!r} is a {type(tensor).__name__}, which wraps its data; make it a plain tensor")


def storage_of(tensor: torch.Tensor) -> Hashable | None:
    """What the tensors that share memory have in common. An empty tensor shares nothing."""
    if tensor.layout != torch.strided or tensor.numel() == 0 or tensor.is_meta:
        return None
    address = tensor.untyped_storage().data_ptr()
    return (tensor.device, address) if address else None


def covers_storage(tensor: torch.Tensor) -> bool:
    """Whether its elements are all that its storage holds."""
    dense_stride = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape)):
        if size > 1 and stride != dense_stride:
            return False
        dense_stride *= size
    return bool(tensor.nbytes == tensor.untyped_storage().nbytes())
