"""A study's folder: its rows, and what is needed to read them without its code.

The `Store` is a set of Parquet files that are only ever added to. Each holds `Record`s, which are rows under a key and
a replicate. A `Manifest` is a study's plan as plain data: it says whose each key is, and has the facts that verdicts
need. `collect` joins the two into tables. A `Folder` holds them with its `Ledger`, which lists the files that simulate
wrote and so may replace. `earlier` keeps a report that the next one could not give again, and `migration` reads what
earlier releases left.
"""
