# A texel buffer.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
  texels: {bytes: 8388608, format: rgba16f}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:typed", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
