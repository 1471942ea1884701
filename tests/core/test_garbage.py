import gc

import pytest

from simulate.core.garbage import rarely_collected


def test_the_collector_waits_inside_and_gets_its_settings_back_after_an_error():
    before, collections = gc.get_threshold(), gc.get_stats()[0]["collections"]
    with pytest.raises(ZeroDivisionError), rarely_collected():
        kept = [[] for _ in range(20_000)]
        during = gc.get_stats()[0]["collections"]
        _ = len(kept) / 0
    assert during <= collections + 1  # one may have been due already
    assert gc.get_threshold() == before
