# A pixel shader that writes depth.
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_depth
    mesh: ../assets/rock.obj
    instances: 100
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
