# A blur through a tile in groupshared memory.
size: [256, 256]
images: {source: ../assets/floor_albedo.png, picture: {size: [1024, 1024]}}
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:blur", groups: [64, 64, 1]}
  - pixel: kernels.hlsl:show
