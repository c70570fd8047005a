"""Failures, as the types that TorchCodec's users catch."""

from .._errors import Error


class DecodeError(Error, RuntimeError):
    """The video or its sound cannot be read."""


class NoStreamError(DecodeError, ValueError):
    """TorchCodec raises a `ValueError` if the file opens but lacks the stream."""
