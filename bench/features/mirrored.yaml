# The small levels of a cube.
images: {sky: {type: cube, size: [256, 256], format: rgba16f, mips: true}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:mirrored
