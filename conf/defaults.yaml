# What an experiment gets unless it says otherwise. docs/reference/commands.md explains each key.
defaults:
  - _self_
  - distribution: null
  - method: null
  - learner: null
  - loss: null
  - executor: null
  - family: null
  - experiment: null

title: null
distribution: null # triangle
method: null # adaboost
learner: null # the method's own
loss: null # the method's own
seed: 0
sweep:
  n: [64, 128, 256, 512, 1024, 2048, 4096]
  large_n: []
  far_n: null # as far as the budget allows
  alpha: [0.5]
  rounds: []
  stop: []
  max_work: null
  max_large_seconds: 30.0
  replicates: 32
  effort: 0
  coupled: false
metrics: []
cost: null # 0.5
cases: null
grid: null

measurements:
  risk: {_target_: simulate.sweep.standard.TrueRisk}
  curve: {_target_: simulate.sweep.standard.FittedCurve}
jobs: {}
references: true
settle: {minutes: null, below: null, rate: null}
baseline: null
target: null # 0.01, with a baseline
figures:
  name: null
  stat: mean
  threshold: null
  ever: false
  over: null
  x: null
  y: null
  color: null
  panel: null
  labels: {}
  order: []
  colors: {}
  width: null
  height: null
  xscale: null
  yscale: null
  title: null
  context: paper
  font_size: null
  slope: null
  paths: false
  animation: null
findings: null
standard_figures: true

output_dir: null # results/<experiment>
executor: null # local
shard: null
verify: true
limits:
  max_cells: 1.0e+9
  max_rounds: 1.0e+8
  max_tasks: 1.0e+7
