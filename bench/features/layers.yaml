# A geometry shader that draws to four layers.
images: {z: {format: d32f, type: array, layers: 4, size: [512, 512]}}
passes:
  - vertex: meshes.hlsl:vs_main
    mesh: ../assets/rock.obj
    instances: 20
    geometry: meshes.hlsl:gs_layers
    color: []
    depth: {image: z, clear: 1}
  - pixel: textures.hlsl:wash
