# A descriptor that differs from quad to quad.
images: {a: ../assets/floor_albedo.png, b: ../assets/floor_surface.png}
samplers: {smooth: {}}
passes:
  - {pixel: "textures.hlsl:indexed", bind: {materials: [a, b, a, b, a, b, a, b]}}
