// Written as for Shadertoy, and run as it is: shale view samples/silk.glsl

void mainImage(out vec4 fragColor, in vec2 fragCoord)
{
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 color = vec3(0.006, 0.008, 0.02) * (1.5 - p.y);

    // Forty glowing threads, each a sum of two waves, a little out of step with its neighbour.
    for (float i = 0.0; i < 1.0; i += 0.025)
    {
        float height = 0.42 * sin(1.3 * p.x + 2.6 * i + 0.6 * iTime) * cos(2.2 * i + 0.5 * p.x)
                     + 0.16 * sin(3.1 * p.x - 4.0 * i - 0.9 * iTime);
        vec3 tint = 0.55 + 0.45 * cos(4.0 * i + 0.6 * p.x + vec3(0.0, 2.0, 3.8));
        float gap = p.y - height;
        color += tint * tint * 0.00003 / (gap * gap + 0.00005);
    }
    fragColor = vec4(sqrt(1.0 - exp(-color)), 1.0);
}
