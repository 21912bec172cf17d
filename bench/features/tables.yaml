# A uniform array and a constant one, indexed by lane.
size: [256, 256]
uniforms: {table: [[1, 2, 3, 4], [4, 3, 2, 1]]}
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:tables", groups: [4096, 1, 1]}
  - pixel: kernels.hlsl:show
