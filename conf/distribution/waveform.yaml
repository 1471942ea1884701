# Three classes: Breiman's waves, in 21 dimensions.
_target_: simulate.multiclass.Waveform
