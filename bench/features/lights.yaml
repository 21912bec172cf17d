# A loop over lights, which skips those that are out of range.
uniforms: {lights: [{position: [3, 3, 1], range: 4, color: [4, 3, 2]}]}
passes:
  - pixel: shading.hlsl:ps_lights
