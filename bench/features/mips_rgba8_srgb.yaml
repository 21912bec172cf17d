# Making mips.
images: {a: {size: [2048, 2048], format: rgba8_srgb, mips: true}}
passes:
  - mips: a
  - pixel: textures.hlsl:wash
