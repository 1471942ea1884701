# The workers of a Dask cluster, at executor.client=ADDRESS.
_target_: simulate.study.Dask
