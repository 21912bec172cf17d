# A byte-address buffer.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
  bytes: {bytes: 20971520}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:raw", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
