# Workgroups of 15 invocations that share memory.
size: [256, 256]
buffers:
  values: {bytes: 4194304}
  words: {bytes: 8388608}
passes:
  - {compute: "kernels.hlsl:fill", groups: [4096, 1, 1]}
  - {compute: "kernels.hlsl:odd", groups: [204, 170, 1]}
  - pixel: kernels.hlsl:show
