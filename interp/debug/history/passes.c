// The list of passes: what each could write, and hashes of that once it has run.
#include "interp/debug/history/state.h"

void history_open_pass(history *past, shale_work work, const char *label) {
    const debug_session *session = past->session;
    PUSH(&past->memory, past->passes,
         {work, history_keep_text(past, label ? label : ""), session->frame, session->commands});
    past->open_outputs.count = past->open_shaders.count = 0;
    past->pass_is_open = true;
}

void history_add_output(history *past, resource *whole, image_region region) {
    whole->last_event = (uint32_t)past->events.count - 1;
    whole->is_newly_written = true;
    FOR_EACH (output, past->open_outputs)
        if (output->whole == whole && memcmp(&output->region, &region, sizeof region) == 0)
            return;
    PUSH(&past->memory, past->open_outputs, {whole, region});
}

// The grid is laid over the whole level, wherever the region lies in it.
static void hash_image(const image *picture, image_region region, shale_output *output) {
    uint64_t parts[SHALE_GRID_SIDE][SHALE_GRID_SIDE] = {0};
    const shale_format_info *format = picture->format;
    uint32_t width = format_blocks(format, 0, output->width),
             height = format_blocks(format, 1, output->height);
    uint32_t low[2], high[2];
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = format_blocks(format, axis, region.origin[axis]);
        high[axis] = format_blocks(format, axis, region.origin[axis] + region.size[axis]);
    }
    for (uint32_t slice = 0; slice < region.size[2] * picture->samples; slice++) {
        const uint8_t *texels = image_slice(picture, region.level, region.origin[2], slice);
        for (uint32_t y = low[1]; y < high[1]; y++) {
            const uint8_t *row = texels + (size_t)y * picture->levels[region.level].row_pitch;
            uint64_t *part = parts[y * SHALE_GRID_SIDE / height];
            for (uint32_t column = 0; column < SHALE_GRID_SIDE; column++) {
                size_t first = MAX(divide_up(column * width, SHALE_GRID_SIDE), low[0]);
                size_t end = MIN(divide_up((column + 1) * width, SHALE_GRID_SIDE), high[0]);
                if (first < end)
                    part[column] = history_hash(part[column], row + first * format->bytes,
                                                (end - first) * format->bytes);
            }
        }
    }
    output->hash = history_hash(0, parts, sizeof parts);
    for (int row = 0; row < SHALE_GRID_SIDE; row++)
        for (int column = 0; column < SHALE_GRID_SIDE; column++)
            output->grid[row][column] = (uint16_t)parts[row][column];
}

static shale_output describe_output(const history *past, const open_output *open) {
    const image *layout = &open->whole->layout;
    image_region region = open->region;
    const image_level *size = &layout->levels[region.level];
    shale_output output = {open->whole->name, region.level, size->width, size->height};
    // The program may have destroyed a buffer that only a device address could have reached.
    if (!past->desc.hashes || !open->whole->key)
        return output;
    if (layout->format)
        hash_image(layout, region, &output);
    else
        output.hash = history_hash(0, layout->memory + region.origin[0], region.size[0]);
    return output;
}

void history_close_pass(history *past) {
    if (!past->pass_is_open)
        return;
    past->pass_is_open = false;
    shale_output *outputs = NEW_ARRAY(&past->memory, shale_output, past->open_outputs.count);
    for (size_t i = 0; i < past->open_outputs.count; i++)
        outputs[i] = describe_output(past, &past->open_outputs.items[i]);
    shale_pass *pass = &LAST(past->passes);
    pass->outputs = outputs;
    pass->output_count = (uint32_t)past->open_outputs.count;
    pass->shaders = ARRAY_COPY(&past->memory, past->open_shaders);
    pass->shader_count = (uint32_t)past->open_shaders.count;
}

static void end_pass(history *past, const void *nothing) {
    (void)nothing;
    history_close_pass(past);
}

void history_end_pass(history *past) {
    history_protected(past, end_pass, NULL);
}

bool history_is_other_pass(const history *past, const char *label) {
    return past && past->pass_is_open && LAST(past->passes).command_count &&
           strcmp(LAST(past->passes).label, label ? label : "") != 0;
}

// Commands

static void add_bytes(history *past, const void *bytes, size_t size) {
    resource *whole = bytes ? history_buffer_at(past, bytes) : NULL;
    if (!whole)
        return;
    size_t offset = (size_t)((const uint8_t *)bytes - whole->layout.memory);
    history_add_output(past, whole,
                       (image_region){.origin = {(uint32_t)offset},
                                      .size = {(uint32_t)MIN(size, whole->layout.bytes - offset)}});
}

static void add_view(history *past, const image_view *view) {
    resource *whole = history_image_at(past, view->memory, view->bytes);
    if (whole && whole->layout.format)
        history_add_output(past, whole, region_of_view(whole, view));
    else
        add_bytes(past, view->memory, view->bytes);
}

// For a descriptor whose view may be gone or rubbish, and so cannot be asked for its level.
static void add_memory(history *past, const descriptor *item) {
    resource *whole = item->view ? history_image_at(past, item->bytes, item->size) : NULL;
    if (!whole || !whole->layout.format) {
        add_bytes(past, item->bytes, item->size);
        return;
    }
    for (uint32_t i = 0; i < whole->layout.level_count; i++) {
        const image_level *level = &whole->layout.levels[i];
        history_add_output(
            past, whole,
            (image_region){
                i, {0}, {level->width, level->height, level->depth * whole->layout.layers}});
    }
}

static void add_stores(history *past, const linked_code *code, const shader_arguments *arguments) {
    FOR_EACH (binding, code->written) {
        descriptor_array array = arguments_find(arguments, binding->point);
        for (uint32_t i = 0; i < array.count; i++) {
            if (array.items[i].view && !binding->is_partial)
                add_view(past, array.items[i].view);
            else
                add_memory(past, &array.items[i]);
        }
    }
    FOR_EACH (each, past->resources) {
        if (!code->writes_addresses)
            break;
        if ((*each)->key && !(*each)->layout.format)
            add_bytes(past, (*each)->layout.memory, (*each)->layout.bytes);
    }
}

static void add_shaders(history *past, const linked_code *code) {
    FOR_EACH (shader, code->shaders) {
        bool is_known = false;
        FOR_EACH (known, past->open_shaders)
            is_known |= *known == *shader;
        if (!is_known)
            PUSH(&past->memory, past->open_shaders, *shader);
    }
}

// A clear at the start of a pass belongs to the draws that follow it.
static void add_command(history *past, const void *context) {
    const history_command *command = context;
    uint32_t number = past->session->commands - 1;
    running_command running = {history_add_event(past, command->work, command->label, NULL)};
    LAST(past->events).command = number;
    memcpy(running.targets, command->targets, sizeof running.targets);
    past->commands.count = number;
    PUSH(&past->memory, past->commands, running);

    if (!past->pass_is_open)
        history_open_pass(past, command->work, NULL);
    shale_pass *pass = &LAST(past->passes);
    if (!pass->command_count++)
        *pass = (shale_pass){command->work, LAST(past->events).label, pass->frame, number, 1};
    for (int i = 0; i < HISTORY_TARGETS; i++)
        if (command->targets[i])
            add_view(past, command->targets[i]);
    for (int i = 0; i < FEEDBACK_BUFFERS; i++)
        add_bytes(past, command->captures[i].bytes, command->captures[i].size);
    const map_entry *linked = map_find(&past->linked, &command->linked, sizeof command->linked);
    if (linked) {
        LAST(past->commands).stages = ((const linked_code *)linked->pointer)->stages;
        add_stores(past, linked->pointer, command->arguments);
        add_shaders(past, linked->pointer);
    }
}

void history_add_command(history *past, const history_command *command) {
    history_protected(past, add_command, command);
}
