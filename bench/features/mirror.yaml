# Mirrored coordinates.
images: {albedo: ../assets/floor_albedo.png}
samplers: {smooth: {address: mirror}}
passes:
  - pixel: textures.hlsl:plain
