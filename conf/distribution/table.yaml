# The rows of your CSV or Parquet file at distribution.path, with a column eta.
_target_: simulate.distributions.Table
