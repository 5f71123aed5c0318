"""The control tick, which the filter and the arms share."""

CONTROL_DT = 0.005  # s
SERVO_CYCLE = 0.001  # s, within which an arm is taken to go from one acceleration to the next
