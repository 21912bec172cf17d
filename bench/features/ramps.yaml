# A 1D texture.
images: {ramp: {type: 1d, size: [256], format: rgba16f}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:ramps
