// Goes before Shadertoy source. SHALE_SCREEN is 1 when the pass draws to `output`, which is then
// opaque and turned so that y goes up. Other images keep row 0 at the bottom, as OpenGL's do.

uniform ShaleBuiltIns { vec2 resolution; float time; float time_step; vec4 mouse; uint frame; } shale;
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
layout(location = 0) out vec4 shale_color;

vec2 shale_upright(vec2 p) { return SHALE_SCREEN == 1 ? vec2(p.x, shale.resolution.y - p.y) : p; }
vec2 shale_resolution() { return shale.resolution; }
float shale_time() { return shale.time; }
float shale_time_step() { return shale.time_step; }
int shale_frame() { return int(shale.frame); }
vec4 shale_frag_coord() { return vec4(shale_upright(gl_FragCoord.xy), gl_FragCoord.zw); }

vec4 shale_mouse()
{
    vec4 m = shale.mouse;
    if (m == vec4(0))
        return m;
    return vec4(m.x, shale.resolution.y - m.y, m.z, sign(m.w) * (shale.resolution.y - abs(m.w)));
}

// shadertoy.c declares the inputs themselves.
#define SHALE_CHANNEL_TIMES float[4](shale_time(), shale_time(), shale_time(), shale_time())
#define SHALE_SIZE(channel) vec3(textureSize(channel, 0), 1)
#define SHALE_CHANNEL_SIZES \
    vec3[4](SHALE_SIZE(iChannel0), SHALE_SIZE(iChannel1), SHALE_SIZE(iChannel2), SHALE_SIZE(iChannel3))
#define HW_PERFORMANCE 0

void mainImage(out vec4 color, in vec2 coordinate);

void main()
{
    mainImage(shale_color, shale_frag_coord().xy);
    if (SHALE_SCREEN == 1)
        shale_color.a = 1.0;
}

#define gl_FragCoord shale_frag_coord()
#if SHALE_SCREEN == 1
#define dFdy(x) (-dFdy(x))
#endif
