# A local array, read and written at indices that differ by lane.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:locals", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
