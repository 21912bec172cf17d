# Streaming float4s.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
  vectors: {bytes: 33554432}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:stream", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
