"""Publish, check, announce: how a version gets into a store, goes live, and goes away again."""

from foretype_builder.publishing.publish import (
    Draft,
    HeldError,
    NotServedError,
    RefusedError,
    finish_version,
    new_version,
)

__all__ = ["Draft", "HeldError", "NotServedError", "RefusedError", "finish_version", "new_version"]
