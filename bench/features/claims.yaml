# Claiming words by compare and exchange.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
  totals: {bytes: 4096}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:claims", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
