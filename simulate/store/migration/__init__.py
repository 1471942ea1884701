"""All that this package knows of earlier releases. No other file does.

`migrate` reads a folder of format 1, which did not say whose its rows are: `folders` recovers its study from the
report, and `recognising` matches the report's tables to the stored rows. `under_former_keys` finds a live study's rows
under the keys that earlier releases gave them. And `fields` fills in the values that early folders of format 2 kept
only as text.
"""

from simulate.store.migration.fields import MAY_HOLD_RECORDS, may_hold_records, with_present_fields, without_quotations
from simulate.store.migration.folders import Migrated, analysed_file, is_old, migrate
from simulate.store.migration.former_keys import FORMER, is_forerunner, under_former_keys

__all__ = [
    "FORMER",
    "MAY_HOLD_RECORDS",
    "Migrated",
    "analysed_file",
    "is_forerunner",
    "is_old",
    "may_hold_records",
    "migrate",
    "under_former_keys",
    "with_present_fields",
    "without_quotations",
]
