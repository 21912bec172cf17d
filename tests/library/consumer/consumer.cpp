// Uses shale from C++, beside functions whose names the library also has inside it.
#include <shale/shale.h>

#include <cstdio>

extern "C" int report() {
    return 0;
}

extern "C" int fail() {
    return 1;
}

int main() {
    shale_device *device = nullptr;
    shale_buffer *buffer = nullptr;
    shale_commands *commands = nullptr;
    uint32_t word = 0;
    shale_buffer_desc desc = {};
    desc.size = sizeof word;
    desc.memory = &word;
    if (shale_device_create(nullptr, &device, nullptr) != SHALE_OK ||
        shale_buffer_create(device, &desc, &buffer, nullptr) != SHALE_OK ||
        shale_commands_create(device, &commands, nullptr) != SHALE_OK)
        return fail();
    const shale_buffer_range all = {buffer, 0, 0};
    shale_fill_buffer(commands, &all, 42);
    shale_commands_submit(commands, nullptr);
    shale_device_destroy(device);
    std::printf("shale %s wrote %u\n", shale_version(), word);
    return word == 42 ? report() : fail();
}
