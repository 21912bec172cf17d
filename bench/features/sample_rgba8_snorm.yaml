# Sampling rgba8_snorm.
images: {albedo: {size: [512, 512], format: rgba8_snorm, mips: true}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:plain
