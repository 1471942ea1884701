"""Advice, figures and sentences are optional output. One that fails leaves a notice, and must not cost the results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from simulate.core.errors import InputError

log = logging.getLogger("simulate.optional_output")


@contextmanager
def optional_output(what: str, notices: list[str]) -> Iterator[None]:
    """A full disk still ends the run."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        log.debug("%s failed", what, exc_info=True)
        if isinstance(error, InputError):
            cause = str(error)
        else:
            cause = f"{type(error).__name__}: {error}"
        notices.append(f"{what} could not be made ({cause}). The results are not affected.")
