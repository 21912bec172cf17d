# Tessellated hills, drawn twice: solid, and then as lines to show the triangles.
size: [480, 270]
camera: {eye: [0.6, 2.3, 5.2], target: [0, -0.4, 0.6]}

uniforms:
  detail: 30
  relief: 0.45

passes:
  - vertex: &vertex terrain.hlsl:vs_main
    hull: &hull terrain.hlsl:hs_main
    domain: &domain terrain.hlsl:ds_main
    pixel: &pixel terrain.hlsl:ps_main
    patch_points: 4
    vertices: 4
    instances: 64
    clear: [0.05, 0.06, 0.1, 1]
    depth: {clear: 1, slope_bias: 2}
    uniforms: {ink: [0.3, 0.3, 0.3]}

  - vertex: *vertex
    hull: *hull
    domain: *domain
    pixel: *pixel
    patch_points: 4
    vertices: 4
    instances: 64
    fill: lines
    depth: {test: less_equal}
    uniforms: {ink: [1, 1, 1]}

expect: golden/terrain.png
