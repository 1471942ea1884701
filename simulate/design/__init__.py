"""What a study computes, before anything is computed.

A `Case` is a distribution, a method, a learner and a loss, with a `Sweep` of sizes and stopping times. A `Measurement`
turns one fitted model, a `Trial`, into rows, and a `Job` gives rows without a fit. A `Request` asks for such rows under
one key, which `Keys` hashes from all that decides them. A `Plan` is all of a study's requests, and gives a `Task` for
each replicate that the store lacks. `guards` refuses a case that cannot run.
"""
