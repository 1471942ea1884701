"""Adapters for what comes from outside: users' code, other libraries' models, and users' tables.

Four jobs are done here.

- Fitting and reading a model. A `Recipe` builds a fresh estimator for each fit, `fitting` gives it a sample, and
  `models` and `scores` turn what comes back into a score. They follow a `Reading`, which the pilot has decided.
- Keying code. A `Fingerprint` hashes all that a user's object depends on, and `reads` records the files that it opens.
- Sending code to a worker. `sending` pickles it, and a `Mirror` carries the state of the user's modules.
- Reading tables. A `UserTable` is a file or a DataFrame under plain column names.
"""
