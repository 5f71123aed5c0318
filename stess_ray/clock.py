"""The control tick, which the filter and the arms share."""

CONTROL_DT = 0.005  # s
