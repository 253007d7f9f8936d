"""What the Zarr and numcodecs codecs share."""

from collections.abc import Mapping
from typing import Any

from . import _native
from ._options import codec_text


def configuration(codec: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The codec and its options, checked, and with plain values that JSON can hold."""
    _native.Codec(codec_text(codec, options))
    plain = {key: value.item() if hasattr(value, "item") else value for key, value in options.items()}
    return {"codec": codec} | {key: value for key, value in plain.items() if value is not None}
