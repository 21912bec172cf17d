# Clip distances.
passes:
  - vertex: meshes.hlsl:vs_clipped
    pixel: meshes.hlsl:ps_main
    mesh: ../assets/rock.obj
    instances: 100
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
