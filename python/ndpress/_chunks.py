"""What the Zarr and numcodecs codecs share."""

import math
from collections.abc import Mapping
from typing import Any

from . import _native
from ._options import codec_text


def configuration(codec: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The codec and its options, checked, and with plain values that JSON can hold."""
    _native.Codec(codec_text(codec, options))
    return {"codec": codec} | {key: _plain(value) for key, value in options.items() if value is not None}


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
