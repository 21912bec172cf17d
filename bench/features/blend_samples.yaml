# Blending into four samples, resolved.
images: {samples: {samples: 4}}
passes:
  - {pixel: "textures.hlsl:wash", blend: alpha, color: {image: samples, resolve: output}, clear: [0, 0, 0, 1], repeat: 2}
