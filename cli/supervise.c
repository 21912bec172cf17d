#include "cli/supervise.h"

#include "cli/frames.h"
#include "diagnostics/handover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_NANOSECONDS = 5000000, TICKS_OF_GRACE = 400 };

typedef struct supervisor {
    invocation *call;
    number_pair frames;
    const char *output, *folder;
    uint32_t next_frame;
    inquiry *asked;
    bool is_answered, needs_run, is_interrupted;
    bool lacks_picture; // a frame was empty
    arena scratch;      // for one frame
    sigset_t awaited, callers_mask;
    pid_t child;     // 0 once it has ended
    int wait_status; // from then on
    bool has_error;  // among the findings
    bool must_end;   // SIGTERM has come, and frames will not be waited for
} supervisor;

void set_variable(arena *memory, const char *name, const char *value) {
    if ((value ? setenv(name, value, true) : unsetenv(name)) != 0)
        fail_at(memory, (place){0}, "cannot set %s: %s", name, strerror(errno));
}

void fail_to_start(arena *memory, const char *program, int problem) {
    bool is_off_path = problem == ENOENT && !strchr(program, '/');
    fail_at(memory, (place){0}, "cannot run '%s': %s", program,
            is_off_path ? "there is no such program on PATH" : strerror(problem));
}

// The child

static void start_child(supervisor *self) {
    char *const *words = (char *const *)self->call->operands.items;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &self->callers_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    // The program's own words would come again with each run, and would spoil JSON.
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (self->asked && self->asked->focus)
        posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
    for (int stream = STDOUT_FILENO; self->asked && self->asked->runs && stream <= STDERR_FILENO;
         stream++)
        posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int problem = posix_spawnp(&child, words[0], &streams, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&streams);
    posix_spawnattr_destroy(&attributes);
    if (problem)
        fail_to_start(self->call->memory, words[0], problem);
    self->child = child;
}

// Passes on a signal that was meant for the program. One from the terminal has reached it already.
static void wait_a_tick(supervisor *self) {
    siginfo_t about;
    int number = sigtimedwait(&self->awaited, &about, &(struct timespec){0, TICK_NANOSECONDS});
    if (number > 0 && number != SIGCHLD && about.si_code != SI_KERNEL)
        kill(self->child, number);
    self->is_interrupted |= number == SIGINT || number == SIGTERM;
    self->must_end |= number == SIGTERM && self->frames.given;
    if (waitpid(self->child, &self->wait_status, WNOHANG) != 0)
        self->child = 0;
}

static void wait_briefly(supervisor *self) {
    for (int i = 0; self->child && i < TICKS_OF_GRACE; i++)
        wait_a_tick(self);
}

static void end_child(supervisor *self) {
    for (int number = SIGTERM; self->child; number = SIGKILL) {
        kill(self->child, number);
        wait_briefly(self);
    }
}

// Frames

static bool has_all_frames(const supervisor *self) {
    return self->frames.given && self->next_frame > self->frames.second;
}

// Returns false if the driver has not handed it over yet.
static bool save_next_frame(supervisor *self) {
    arena *memory = &self->scratch;
    arena_free(memory);
    const char *path = arena_format(memory, FRAME_PATH, self->folder, self->next_frame);
    if (access(path, F_OK) != 0)
        return false;
    file_contents file = input_read(memory, (place){0}, path);
    unlink(path);
    handed_frame *frame = (handed_frame *)file.bytes;
    if (file.size < sizeof *frame ||
        file.size - sizeof *frame != (uint64_t)frame->width * frame->height * PICTURE_CHANNELS)
        fail_at(memory, (place){0}, "the driver's frame %u is damaged", self->next_frame);
    const picture image = {frame->width, frame->height, SAMPLE_U8, frame->pixels};
    self->lacks_picture |= self->output && !frame->width;
    if (self->output && frame->width)
        picture_save(memory, &image, numbered_path(memory, self->output, self->next_frame));
    self->next_frame++;
    return true;
}

static void save_frames(supervisor *self) {
    while (self->frames.given && !has_all_frames(self) && save_next_frame(self))
        continue;
}

// Findings

// Paths, in order of name.
static word_list list_folder(arena *memory, const char *folder) {
    word_list paths = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; free(entries[i++]))
        if (entries[i]->d_name[0] != '.')
            PUSH(memory, paths, arena_format(memory, "%s/%s", folder, entries[i]->d_name));
    free(entries);
    return paths;
}

static void print_handed_findings(supervisor *self) {
    arena *memory = self->call->memory;
    text_buffer json = {0};
    size_t devices = 0;
    word_list paths = list_folder(memory, self->folder);
    FOR_EACH (path, paths) {
        if (!path_has_extension(*path, FINDINGS_EXTENSION))
            continue;
        file_contents file = input_read(memory, (place){0}, *path);
        size_t length = strlen(file.bytes);
        if (!length || length == file.size)
            fail_at(memory, (place){0}, "the driver's findings are damaged");
        self->has_error |= file.bytes[0] == HANDED_FAILED;
        fputs(file.bytes + 1, stderr);
        text_format(memory, &json, "%s", file.bytes + length + 1);
        devices++;
    }
    if (!devices)
        fprintf(stderr,
                "shale: warning: the program made no Vulkan device, so nothing was checked\n");
    if (self->call->debug.json)
        findings_write_json(memory, self->call->debug.json, json);
}

// An inquiry

static const char *handed_path(const supervisor *self, const char *name) {
    return arena_format(self->call->memory, "%s/%s", self->folder, name);
}

static void hand_inquiry(const supervisor *self) {
    text_buffer bytes = {0};
    inquiry_pack(self->call->memory, self->asked, &bytes);
    output_write(self->call->memory, handed_path(self, INQUIRY_FILE), bytes.items, bytes.count);
}

static void take_record(const supervisor *self) {
    arena *memory = self->call->memory;
    const char *path = handed_path(self, RECORD_FILE);
    if (access(path, F_OK) != 0) {
        if (self->wait_status != 0 && !has_all_frames(self))
            return; // its own failure says more
        fail_at(memory, (place){0}, "the program ran no pass, so there is nothing to record");
    }
    const char *text =
        arena_format(memory, "%s%s", record_head(memory, self->asked->before, self->asked->after),
                     input_read(memory, (place){0}, path).bytes);
    output_write(memory, self->call->record, text, strlen(text));
}

// What has run by the end of a program that never ends a frame is its frame 0.
static void take_answer(supervisor *self) {
    enum { STATE_AT, VERDICT_AT, INQUIRY_AT };
    arena *memory = self->call->memory;
    const char *path = handed_path(self, ANSWER_FILE);
    if (access(path, F_OK) != 0)
        return;
    file_contents file = input_read(memory, (place){0}, path);
    file_contents rest = {file.bytes + MIN(file.size, INQUIRY_AT),
                          file.size - MIN(file.size, INQUIRY_AT)};
    const inquiry *next = inquiry_unpack(memory, &rest);
    if (!next)
        fail_at(memory, (place){0}, "the driver's answer is damaged");
    bool is_whole = file.bytes[STATE_AT] == FRAME_ENDED || self->asked->frame == 0;
    if (file.bytes[VERDICT_AT] == ANSWER_FAILED && (is_whole || self->asked->target))
        fail_placed(memory->on_failure, SHALE_INVALID, SHALE_PLACE_FILE, rest.bytes);
    if (!is_whole || !self->asked->focus)
        return;
    fputs(rest.bytes, stdout);
    fflush(stdout);
    *self->asked = *next;
    self->is_answered = true;
    self->needs_run = file.bytes[VERDICT_AT] == ANSWER_NEEDS_RUN;
}

// The whole run

static void watch(void *context) {
    supervisor *self = context;
    arena *memory = self->call->memory;
    self->scratch.on_failure = memory->on_failure;
    set_variable(memory, HANDOVER_FOLDER, self->folder);
    set_variable(memory, HANDOVER_FRAMES,
                 self->frames.given
                     ? arena_format(memory, "%u:%u", self->frames.first, self->frames.second)
                     : NULL);
    if (self->asked)
        hand_inquiry(self);
    start_child(self);
    signal(SIGXFSZ, SIG_IGN);
    while (self->child && !self->must_end && !has_all_frames(self)) {
        wait_a_tick(self);
        save_frames(self);
    }
    // The driver ends the process that presents. A script around that gets time to tidy up.
    wait_briefly(self);
    end_child(self);
    if (self->call->debugging->desc.check)
        print_handed_findings(self);
    if (self->asked && self->asked->records)
        take_record(self);
    // A signal that was meant to stop the program stops the inquiry too.
    if (self->asked && !self->is_interrupted)
        take_answer(self);
    if (self->lacks_picture)
        fail_at(memory, (place){0},
                "only an image of colours, with one sample, is saved as a frame");
}

static void tidy_up(void *context) {
    supervisor *self = context;
    end_child(self);
    arena_free(&self->scratch);
    output_remove_folder(self->folder);
    sigprocmask(SIG_SETMASK, &self->callers_mask, NULL);
}

static void die_likewise(int number) {
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); // or ours would replace the program's
    signal(number, SIG_DFL);
    raise(number);
}

static void run_once(supervisor *self) {
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    self->folder = output_temporary_folder(self->call->memory);
    sigemptyset(&self->awaited);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&self->awaited, awaited[i]);
    signal(SIGCHLD, SIG_DFL); // if it is ignored, the child's status is lost
    sigprocmask(SIG_BLOCK, &self->awaited, &self->callers_mask);
    with_cleanup(self->call->memory, watch, tidy_up, self);
}

int supervise(invocation *call, number_pair frames, const char *output, inquiry *asked) {
    if (asked && asked->focus)
        frames = (number_pair){asked->frame, asked->frame, true};
    supervisor self;
    do {
        self = (supervisor){call, frames, output, .next_frame = frames.first, asked};
        signal(SIGXFSZ, SIG_DFL); // shale ignores it, which the program would inherit
        run_once(&self);
    } while (self.needs_run);
    if (self.is_answered)
        return EXIT_OK;

    bool lacks_frames = frames.given && !has_all_frames(&self);
    if (lacks_frames)
        fprintf(stderr, "shale: error: the program ended before it %s frame %u\n",
                asked && asked->target ? "finished" : "presented", self.next_frame);
    if (self.has_error || has_all_frames(&self))
        return self.has_error ? EXIT_MISMATCH : EXIT_OK;
    if (WIFSIGNALED(self.wait_status))
        die_likewise(WTERMSIG(self.wait_status));
    if (self.wait_status == 0)
        return lacks_frames ? EXIT_BAD_INPUT : EXIT_OK;
    return WIFEXITED(self.wait_status) ? WEXITSTATUS(self.wait_status) : EXIT_BAD_INPUT;
}
