# A sum by halving, with a barrier at each step.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:reduction", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
