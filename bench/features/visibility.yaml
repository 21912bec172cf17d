# Atomic maxima of 64 bits, as in a visibility buffer.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
  depths_and_ids: {bytes: 524288}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:visibility", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
