# Balls around sample points.
_target_: my.Balls
