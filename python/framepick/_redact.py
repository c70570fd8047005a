"""Keeps the secrets of URLs out of names, and out of other libraries' exceptions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from . import _native

T = TypeVar("T")

# Any URL's, since a redirect leads to signed ones that only the other library has seen.
_QUERY_OR_USER = re.compile(r"(?:\?|%3F)[^\s'\"]+|(?<=://)[^\s/'\"]*@", re.IGNORECASE)
# A query may hold "::" too, so it runs on until the next whole URL of fsspec's chain.
_OWN_QUERY = re.compile(r"\?(?:(?!::[\w+.-]+://).)+")
_OWN_USER = re.compile(r"(?<=://)[^/?:]*:[^/?]*@")


def without_secrets(url: str) -> str:
    """A URL, or fsspec's chain of them, without users, passwords and queries."""
    links = _OWN_QUERY.sub("", url).split("::")
    return "::".join(_native.Source.url(link, []).name for link in links)


def call_redacted(url: str, function: Callable[[], T]) -> T:
    """Calls `function`. An exception that shows a secret is replaced, along with its causes."""
    try:
        return function()
    except Exception as error:
        texts = (text for link in _chain(error) for text in _texts(link))
        if all(_redact(text, url) == text for text in texts):
            raise
        kinds = (kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        kind = next((kind for kind in kinds if issubclass(kind, OSError)), OSError)
        cause = _redact(f"{type(error).__name__}: {error}", url)
        replacement = kind(f"{without_secrets(url)}: {cause}")
    # Out here it has no context, which error trackers record even after `from None`.
    raise replacement


def _redact(text: str, url: str) -> str:
    # The URL's own may hold spaces, or be quoted without the scheme.
    for secret in _OWN_QUERY.findall(url) + _OWN_USER.findall(url):
        text = text.replace(secret, "")
    return _QUERY_OR_USER.sub("", text)


def _texts(error: BaseException) -> list[str]:
    return [str(error), repr(error), *map(str, getattr(error, "__notes__", ()))]


def _chain(error: BaseException) -> Iterator[BaseException]:
    waiting: list[BaseException | None] = [error]
    seen = set()
    while waiting:
        if (link := waiting.pop()) is not None and id(link) not in seen:
            seen.add(id(link))
            yield link
            waiting += [link.__cause__, link.__context__, *getattr(link, "exceptions", ())]
