# Stumps against balls on a sine wave.
distribution: wave
sweep: {n: [64, 128, 256, 512, 1024, 2048], alpha: [0.5], replicates: 16}
grid:
  learner: [stump, balls]
