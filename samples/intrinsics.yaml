# SV_Position, saturate, f16tof32 and radians, made visible. It also shows a test of single pixels.
size: [480, 270]

passes:
  - pixel: intrinsics.hlsl

expect:
  - golden/intrinsics.png
  - {pixel: [16, 5], value: [89, 166, 255, 255]}    # a line of the grid
  - {pixel: [266, 130], value: [20, 23, 31, 255]}   # saturate(NaN) is 0
