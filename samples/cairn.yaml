# The ray marcher as a test. The shader also runs alone: shale view samples/cairn.hlsl
size: [320, 180]

passes:
  - pixel: cairn.hlsl

expect: golden/cairn.png
