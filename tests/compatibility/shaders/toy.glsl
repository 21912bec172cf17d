void mainImage(out vec4 color, in vec2 p) {
    color = vec4(p.y > iResolution.y / 2., texelFetch(iChannel0, ivec2(0), 0).b, iTime + float(iFrame), 0);
}
