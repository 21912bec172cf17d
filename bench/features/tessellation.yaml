# Each triangle tessellated eight times along an edge.
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_main
    mesh: ../assets/rock.obj
    instances: 2
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    hull: meshes.hlsl:hs_main
    domain: meshes.hlsl:ds_main
