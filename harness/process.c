// The three streams are files in memory rather than pipes, so neither side can block the other.
#include "harness/process.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3 };

typedef struct child {
    arena *memory;
    place needed_at;
    const process_request *request;
    int streams[STREAM_COUNT];
    process_result result;
} child;

static _Noreturn void fail_to_run(const child *run, int problem) {
    const char *program = run->request->arguments[0];
    if (problem == ENOENT)
        fail_at(run->memory, run->needed_at, "%s is not on PATH; install the package %s", program,
                run->request->package);
    fail_at(run->memory, run->needed_at, "cannot run %s: %s", program, strerror(problem));
}

static file_contents read_stream(const child *run, int stream) {
    size_t size = (size_t)lseek(stream, 0, SEEK_END);
    file_contents contents = {NEW_ARRAY(run->memory, char, size + 1), size};
    if (pread(stream, contents.bytes, size, 0) != (ssize_t)size)
        fail_to_run(run, EIO);
    return contents;
}

static pid_t start(const child *run) {
    char *const *arguments = (char *const *)run->request->arguments;
    posix_spawn_file_actions_t actions;
    pid_t id = 0;
    // A pool's threads hold signals off, and the child would inherit that.
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int problem = posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAM_COUNT && !problem; i++)
        problem = posix_spawn_file_actions_adddup2(&actions, run->streams[i], i);
    if (!problem)
        problem = posix_spawnp(&id, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (problem)
        fail_to_run(run, problem);
    return id;
}

static void run_to_end(void *context) {
    child *run = context;
    for (int i = 0; i < STREAM_COUNT; i++)
        if ((run->streams[i] = memfd_create("shale", MFD_CLOEXEC)) < 0)
            fail_to_run(run, errno);
    size_t size = run->request->input_size;
    if (size && pwrite(run->streams[STDIN_FILENO], run->request->input, size, 0) != (ssize_t)size)
        fail_to_run(run, EIO);

    pid_t id = start(run);
    // glslang never ends if a file includes itself. This fails only where the limit is lower
    // already.
    prlimit(id, RLIMIT_CPU, &(struct rlimit){PROGRAM_SECONDS_LIMIT, PROGRAM_SECONDS_LIMIT}, NULL);
    int status;
    while (waitpid(id, &status, 0) < 0)
        if (errno != EINTR)
            fail_to_run(run, errno);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        fail_at(
            run->memory, run->needed_at,
            "%s ran out of memory, or past the limit of %d seconds; does a file include itself?",
            run->request->arguments[0], PROGRAM_SECONDS_LIMIT);
    run->result.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    run->result.output = read_stream(run, run->streams[STDOUT_FILENO]);
    run->result.errors = read_stream(run, run->streams[STDERR_FILENO]);
}

static void close_streams(void *context) {
    const child *run = context;
    for (int i = 0; i < STREAM_COUNT; i++)
        if (run->streams[i] >= 0)
            close(run->streams[i]);
}

process_result process_run(arena *memory, place needed_at, const process_request *request) {
    child run = {memory, needed_at, request, {-1, -1, -1}};
    with_cleanup(memory, run_to_end, close_streams, &run);
    return run.result;
}

const char *shell_quote(arena *memory, const char *word) {
    bool plain = word[0];
    text_buffer quoted = {0};
    text_append(memory, &quoted, "'", 1);
    for (const char *at = word; *at; at++) {
        plain &= isalnum((uint8_t)*at) || strchr("_-+=.,:/", *at);
        text_format(memory, &quoted, *at == '\'' ? "'\\%c'" : "%c", *at);
    }
    text_append(memory, &quoted, "'", 1);
    return plain ? word : quoted.items;
}
