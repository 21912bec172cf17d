# A shadow map, then a multisampled view from a camera that the viewer can orbit.
size: [480, 270]
camera: {eye: [2.4, 2.1, 4.2], target: [0, -0.3, 0], fov: 36}

images:
  shadow_map: {size: [1024, 1024], format: d32f}
  smooth: {samples: 4}
samplers:
  shadow_test: {mip: none, address: border, border: white, compare: less_equal}

uniforms:
  sun: [-0.5, 0.8, 0.35]
  paint: [0.75, 0.14, 0.06]
  gloss: 60

passes:
  - name: shadow
    vertex: shadows.hlsl:vs_shadow
    mesh: ../bench/assets/knot.obj
    color: []
    depth: {image: shadow_map, clear: 1, slope_bias: 2}

  - name: model
    vertex: shadows.hlsl:vs_model
    pixel: shadows.hlsl:ps_main
    mesh: ../bench/assets/knot.obj
    color: smooth
    clear: [0.12, 0.13, 0.17, 1]
    depth: {clear: 1}
    cull: back

  - name: floor
    vertex: shadows.hlsl:vs_floor
    pixel: shadows.hlsl:ps_main
    vertices: 4
    topology: triangle_strip
    color: {image: smooth, resolve: output}
    depth: {test: less}

expect: golden/shadows.png
