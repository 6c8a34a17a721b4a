"""Search autocomplete from read-only, memory-mapped snapshots."""

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.search.request import Request, Result
from foretype.suggestion import Suggestion

__all__ = ["ForetypeError", "Index", "Request", "Result", "Suggestion"]
