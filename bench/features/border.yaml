# Sampling that is mostly in the border.
images: {albedo: ../assets/floor_albedo.png}
samplers: {smooth: {address: border}}
passes:
  - pixel: textures.hlsl:plain
