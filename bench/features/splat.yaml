# Atomic maxima at scattered texels.
size: [256, 256]
images: {counts: {size: [256, 256], format: r32u}}
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:splat", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
