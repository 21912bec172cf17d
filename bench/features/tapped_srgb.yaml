# Anisotropic taps of an sRGB texture.
images: {albedo: {file: ../assets/floor_albedo.png, srgb: true}}
samplers: {smooth: {anisotropy: 8}}
passes:
  - pixel: textures.hlsl:plain
