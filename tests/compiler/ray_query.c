// Where ray queries may be kept, and what is refused. execute_rays.c runs them.
#include "compile_text.h"

#include <stdio.h>

#define GLOBALS                                                                            \
    "RaytracingAccelerationStructure world, many[], few[2]; RWByteAddressBuffer results; " \
    "typedef RayQuery<RAY_FLAG_CULL_OPAQUE> Query; static RayDesc ray = {1, 2, 3, 4, 5, 6, 7, 8};"
#define HOLDER "struct S { uint n; Query q; };"
#define MAIN(statements) "void main(uint i : I) { Query q; " statements " }"

static const char *listing_of(rig *bench, const char *source, const char *flags) {
    return compile_listing(bench, arena_format(&bench->memory, GLOBALS "%s", source),
                           arena_format(&bench->memory, "-T ps_6_5 %s", flags));
}

Test(ray_query, queries_and_structures_go_where_variables_go) {
    static const struct {
        const char *source, *wanted;
    } cases[] = {
        {"void f(inout Query p) { p.Abort(); } void g(Query r) { f(r); }" MAIN("g(q);"), "%g %q\n"},
        {"static Query s; template<uint F> void f(inout RayQuery<F> p) { p.Abort(); }" MAIN(
             "f(s);"),
         "OpRayQueryTerminateKHR %s\n"},
        {"void f(inout Query p) { p.Abort(); }" MAIN("Query two[2]; f(two[i]); two[0].Proceed();"),
         "OpRayQueryTerminateKHR"},
        {MAIN("q.TraceRayInline(many[NonUniformResourceIndex(i)], 0, 1, ray);"), " NonUniform\n"},
        {"RaytracingAccelerationStructure pick(uint i) { if (i) return few[i]; return world; "
         "}" MAIN("q.TraceRayInline(pick(i), 0, 1, ray); while (q.Proceed()) q.Abort();"),
         "OpSwitch"},
    };
    rig *bench = rig_open(&(shale_device_desc){.threads = 1});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *listing =
            listing_of(bench, cases[i].source, i % 2 ? "-fspv-target-env=vulkan1.3" : "");
        cr_expect(strstr(listing, cases[i].wanted), "%s\n%s", cases[i].source, listing);
    }
    rig_close(bench);
}

Test(ray_query, misuse_is_named) {
    static const struct {
        const char *source, *wanted;
        shale_status status;
    } cases[] = {
        {MAIN("RayQuery<float> p;"), "'RayQuery' takes ray flags"},
        {"Query g;" MAIN(""), "a RayQuery must be local or static"},
        {"groupshared Query g;" MAIN(""), "a RayQuery must be local or static"},
        {MAIN("q.TraceRayInline(results, 0, 1, ray);"),
         "must be 'RaytracingAccelerationStructure'"},
        {MAIN("q.TraceRayInline(world, 0, 1);"), "cannot take 3 arguments"},
        {MAIN("q.Procede();"), "no method named 'Procede' in 'RayQuery<64>'"},
        {"void f(inout RayQuery<0> p) {}" MAIN("f(q);"),
         "between 'RayQuery<64>' and 'RayQuery<0>'"},
        {"void main(Query q : Q) { q.Abort(); }", "RayQuery"},
        {MAIN("Query p = q;"), "copying or returning a RayQuery", SHALE_UNSUPPORTED},
        {HOLDER MAIN("S s, t; s = t; s.q.Abort();"), "copying or returning", SHALE_UNSUPPORTED},
        {HOLDER MAIN("S s = (S)0; s.q.Abort();"), "copying or returning", SHALE_UNSUPPORTED},
        {HOLDER "S f() { S s; return s; }" MAIN("f().q.Abort();"), "copying or returning",
         SHALE_UNSUPPORTED},
        {HOLDER "static S s = {1};" MAIN("s.q.Abort();"), "copying or", SHALE_UNSUPPORTED},
        {HOLDER "S s;" MAIN("s.q.Abort();"), "a RayQuery must be local or static"},
        {HOLDER "RWStructuredBuffer<S> b;" MAIN("b[0].n = 1;"),
         "a RayQuery must be local or static"},
        {HOLDER "void main(S s : Q) { s.q.Abort(); }", "RayQuery"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[512];
        snprintf(source, sizeof source, GLOBALS "%s", cases[i].source);
        compiled outcome = compile_text(source, "-T ps_6_5", NULL);
        cr_expect(outcome.status != SHALE_OK &&
                      (outcome.status == SHALE_UNSUPPORTED) == (cases[i].status != SHALE_OK) &&
                      strstr(outcome.result->diagnostics, cases[i].wanted),
                  "%s\n%s", cases[i].source, outcome.result->diagnostics);
        shale_compilation_destroy(outcome.result);
    }
}
