# Blending with two sources.
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_dual
    mesh: ../assets/rock.obj
    instances: 100
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
    blend: {color: [one, src1_color]}
