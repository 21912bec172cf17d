# Reading and writing a storage image.
size: [256, 256]
images: {picture: {size: [1024, 1024], format: rgba16f}}
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:storage", groups: [128, 128, 1]}
  - pixel: kernels.hlsl:show
