import gc

from jaxmlp.collector import lasting_objects


def test_the_collector_is_left_as_it_was_and_can_still_free_what_was_made():
    threshold = gc.get_threshold()
    with lasting_objects():
        made = [[]]
    assert gc.get_threshold() == threshold
    assert any(item is made for item in gc.get_objects(2))


def test_a_callers_frozen_objects_stay_frozen():
    gc.freeze()
    try:
        with lasting_objects():
            pass
        assert gc.get_freeze_count() > 10_000
    finally:
        gc.unfreeze()
