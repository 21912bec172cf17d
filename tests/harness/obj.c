// OBJ and MTL files, and the streams that are made up for them.
#include "fixture.h"
#include "harness/model/model.h"

#include <stdlib.h>

#define SQUARE "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\n"

static model read_obj(const char *text) {
    model loaded = model_load(memory, memory, &(model_request){.path = text_file("a.obj", text)});
    model_build(memory, &loaded, (1u << STREAM_COUNT) - 1, true);
    return loaded;
}

static vector3 corner_of(const model *loaded, model_stream stream, size_t corner) {
    size_t components = model_streams[stream].components;
    return vector3_load(loaded->streams[stream] + components * loaded->indices[corner]);
}

HARNESS_TEST(obj, spellings_of_one_square) {
    static const char *const texts[] = {
        SQUARE "f 1 2 3\nf 1 3 4\n",
        SQUARE "f 1 2 3 4",
        SQUARE "f -4 -3 -2 -1\n",
        SQUARE "f 1/0/0 2/0/0 3//0 4/0\n",
        SQUARE "vt 0\nvn 0 0 1\nf 1/1/1 2//1 3/1 4/ # note\n",
        SQUARE "f 1 2 \\\r\n 3 4\n",
        "\xEF\xBB\xBFv 0 0 0\r\n\tv 2e0 +0 .0\rv 2. 2 0 1\r\nv 0 2 0\r\nf 1 2 3 4\r\n",
        SQUARE "o caf\xE9\nusemtl a\ng b\nf 1 2 3 4\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        model part = read_obj(texts[i]);
        cr_assert(part.vertex_count == 4 && part.index_count == 6, "%s", texts[i]);
        cr_expect_arr_eq(part.indices, ((uint32_t[]){0, 1, 2, 0, 2, 3}), sizeof(uint32_t[6]));
        cr_expect_arr_eq(part.streams[STREAM_POSITION],
                         ((float[]){0, 0, 0, 2, 0, 0, 2, 2, 0, 0, 2, 0}), sizeof(float[12]));
    }
}

HARNESS_TEST(obj, a_corner_with_another_normal_is_another_vertex) {
    model part = read_obj(SQUARE "vn 0 0 1\nvn 1 0 0\nf 1//1 2//1 3//1\nf 1//2 3//1 4//1\n");
    cr_expect_eq(part.vertex_count, 5);
    cr_expect_eq(part.streams[STREAM_NORMAL][3 * part.indices[3]], 1);
}

HARNESS_TEST(obj, numbers_are_those_of_strtod) {
    unsigned seed = 3;
    for (int round = 0; round < 300; round++) {
        const char *number =
            arena_format(memory, "%.*f", round % 19, (rand_r(&seed) - RAND_MAX / 2) / 7e5);
        model part = read_obj(arena_format(memory, "v %s 0 0\nf 1 1 1\n", number));
        cr_expect_eq(part.streams[STREAM_POSITION][0], (float)strtod(number, NULL), "%s", number);
    }
}

HARNESS_TEST(obj, missing_streams_are_made_up) {
    model part =
        read_obj("v 0 0 0 1 0.5 0\nv 0 2 0\nv -2 0 0\nvt 0 1\nvt 1 1\nvt 0 0\nf 1/1 2/2 3/3\n");
    const float *normal = part.streams[STREAM_NORMAL];
    const float *tangent = part.streams[STREAM_TANGENT];
    cr_expect(normal[0] == 0 && normal[1] == 0 && normal[2] == 1);
    cr_expect(tangent[0] == 0 && tangent[1] == 1 && tangent[2] == 0 && tangent[3] == 1);
    cr_expect_arr_eq(part.streams[STREAM_COLOR], ((float[]){1, 0.5f, 0, 1, 1, 1, 1, 1}),
                     sizeof(float[8]));
}

static void read_bad_obj(void *text) {
    read_obj(text);
}

HARNESS_TEST(obj, faults_name_their_line) {
    static const char *const cases[][2] = {
        {SQUARE "f 1 2 5", ":5: error: index 5 is not among the 4 positions"},
        {SQUARE "f 0 1 2", "index 0 is not among"},
        {SQUARE "f 1 2 -99999999999999999999", "is not among"},
        {SQUARE "f 1//1 2 3", "among the 0 normals"},
        {SQUARE "f 1 2", "a face needs 3 corners"},
        {SQUARE "f 1 2 x", "expected an index, but found 'x'"},
        {SQUARE "surf 0 1 0 1 1 2 3 4", "free-form"},
        {"v 1 2\n", ":1: error: 'v' needs at least 3 numbers"},
        {"v 1,5 2 3\n", "expected a number, but found '1,5'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(read_bad_obj, cases[i][0], cases[i][1]);
}

HARNESS_TEST(obj, normals_follow_smoothing_groups) {
    // A floor and a wall that share the edge from 1 to 2; the z of the floor's normal there.
    static const struct {
        const char *faces;
        double z;
    } cases[] = {
        {"f 1 2 3\nf 2 1 5\n", M_SQRT1_2},  {"s 1\nf 1 2 3\nf 2 1 5\n", M_SQRT1_2},
        {"s off\nf 1 2 3\nf 2 1 5\n", 1},   {"s 1\nf 1 2 3\ns 2\nf 2 1 5\n", 1},
        {"f 1 2 3\nf 2//1 1//1 5//1\n", 1}, {"s off\nf 1//1 2//1 3//1\nf 2 1 5\n", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model loaded =
            read_obj(arena_format(memory, SQUARE "v 0 0 2\nvn 1 0 0\n%s", cases[i].faces));
        cr_expect_float_eq(corner_of(&loaded, STREAM_NORMAL, 0).z, cases[i].z, 1e-6, "%s",
                           cases[i].faces);
    }
}

// Triangles that all wind the face's way and add up to its area cover it exactly once.
static void expect_covered_once(const int (*points)[2], int count, int first, int axis, int step) {
    text_buffer text = {0};
    double area = 0;
    for (int i = 0; i < count; i++) {
        const int *a = points[(first + count + step * i) % count];
        const int *b = points[(first + 2 * count + step * (i + 1)) % count];
        int position[3] = {7, 7, 7};
        position[(axis + 1) % 3] = a[0];
        position[(axis + 2) % 3] = a[1];
        text_format(memory, &text, "v %d %d %d\n", position[0], position[1], position[2]);
        area += a[0] * b[1] - a[1] * b[0];
    }
    for (int i = 0; i < count; i++)
        text_format(memory, &text, "%s %d", i ? "" : "f", i + 1);
    model loaded = read_obj(text.items);
    cr_assert_eq(loaded.index_count, 3 * (uint32_t)(count - 2));
    double covered = 0;
    for (size_t i = 0; i < loaded.index_count; i += 3) {
        vector3 start = corner_of(&loaded, STREAM_POSITION, i);
        covered += vector3_length(
            vector3_cross(vector3_subtract(corner_of(&loaded, STREAM_POSITION, i + 1), start),
                          vector3_subtract(corner_of(&loaded, STREAM_POSITION, i + 2), start)));
    }
    cr_assert_eq(covered, fabs(area), "%s", text.items);
}

HARNESS_TEST(obj, concave_faces_are_covered_exactly_once) {
    static const int frame[][2] = {{0, 0}, {9, 0}, {9, 9}, {0, 9}, {0, 0},
                                   {3, 3}, {3, 6}, {6, 6}, {6, 3}, {3, 3}};
    for (int first = 0; first < (int)COUNT_OF(frame); first++)
        expect_covered_once(frame, COUNT_OF(frame), first, first % 3, 1);
    // Two jagged edges on a coarse grid, so that many corners are in line.
    unsigned seed = 5;
    for (int round = 0; round < 300; round++) {
        int points[40][2], count = 2 * (2 + rand_r(&seed) % 19);
        for (int i = 0; i < count / 2; i++) {
            int low = rand_r(&seed) % 5;
            memcpy(points[i], (int[]){i, low}, sizeof *points);
            memcpy(points[count - 1 - i], (int[]){i, low + 1 + rand_r(&seed) % 3}, sizeof *points);
        }
        expect_covered_once((const int(*)[2])points, count, rand_r(&seed) % count, round % 3,
                            round % 2 ? 1 : -1);
    }
}

HARNESS_TEST(obj, lines_and_points) {
    model loaded = read_obj(SQUARE "p 1 2\nl 1 2 3\nf 1 2 3\n");
    cr_assert_eq(loaded.draws.count, 3);
    const model_draw *draws = loaded.draws.items;
    cr_expect(draws[1].topology == SHALE_TOPOLOGY_LINE_LIST && draws[1].index_count == 4);
    cr_expect(draws[2].topology == SHALE_TOPOLOGY_POINT_LIST && draws[2].index_count == 2);
}

HARNESS_TEST(mtl, materials) {
    text_file("skin 1.png", "");
    text_file("my things.mtl",
              "newmtl Material #1\r\nKd 1 0.5 0\r\nKe 0.25\r\nNs 30\r\nd 0.5\r\nTr 1\r\n"
              "newmtl skin # a note\nPr 0.125\nNs 0\nPm 1\nillum 0\n"
              "MAP_KD -s 2 3 1 -clamp on -o 0.5 C:\\art\\skin 1.png\nnorm -bm 3 Skin 1.PNG\n");
    model loaded = read_obj("mtllib My Things.mtl\n" SQUARE "vt 1 1\nusemtl Material #1\nf 1 2 3\n"
                            "usemtl skin\nf 1/1 3/1 4/1\n");
    cr_assert(loaded.draws.count == 2 && loaded.warnings.count == 0 && loaded.files.count == 2);
    const model_material *skin = loaded.draws.items[0].material;
    const model_material *glass = loaded.draws.items[1].material;
    cr_expect_arr_eq(glass->base_color, ((float[]){1, 0.5f, 0, 0.5f}), sizeof(float[4]));
    cr_expect(glass->emissive[2] == 0.25f && glass->roughness == 0.5f && glass->blended == 1);
    cr_expect(skin->base_color[0] == 1 && skin->roughness == 0.125f && skin->metallic == 1 &&
              skin->unlit == 1 && skin->normal_scale == 3);
    cr_expect_eq(skin->maps[MAP_BASE_COLOR]->sampler.address[1], SHALE_ADDRESS_CLAMP);
    const float *uv =
        loaded.streams[STREAM_MAP_UV + MAP_BASE_COLOR] + 2 * (size_t)loaded.indices[0];
    cr_expect(uv[0] == 2.5f && uv[1] == 3);
}

HARNESS_TEST(mtl, what_is_left_out_is_named_once) {
    static const char *const cases[][3] = {
        {"mtllib b.mtl", "", "'b.mtl', which is missing"},
        {"mtllib a.mtl", "newmtl other", "has the material 'a'"},
        {"mtllib a.mtl", "newmtl a\nmap_Kd a.png\nmap_Ke a.png", "'a.png', which is missing"},
        {"mtllib a.mtl", "newmtl a\ndisp a.png\nnewmtl b\ndisp b.png", "their disp"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_file("a.mtl", cases[i][1]);
        model loaded =
            read_obj(arena_format(memory, "%s\nusemtl a\n" SQUARE "f 1 2 3", cases[i][0]));
        cr_assert_eq(loaded.warnings.count, 1, "%s", cases[i][2]);
        cr_expect(strstr(loaded.warnings.items->what, cases[i][2]), "%s",
                  loaded.warnings.items->what);
    }
}
