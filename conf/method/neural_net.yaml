# One hidden layer on any smooth loss.
_target_: simulate.methods.NeuralNet
