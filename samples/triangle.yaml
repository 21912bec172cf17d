# The smallest scene with both stages. Try: shale view samples/triangle.yaml
size: [480, 270]

passes:
  - vertex: triangle.hlsl:vs_main
    pixel: triangle.hlsl:ps_main
    vertices: 3
    clear: [0.08, 0.09, 0.12, 1]

expect: golden/triangle.png
