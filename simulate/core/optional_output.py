"""Advice, figures and sentences are optional output. One that fails leaves a notice, and must not cost the results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from simulate.core.errors import InputError
from simulate.core.outside_text import error_in_words, message_of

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
        cause = message_of(error) if isinstance(error, InputError) else error_in_words(error)
        notices.append(f"{what} could not be made ({cause}). The results are not affected.")
