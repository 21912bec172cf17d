// SDL2, loaded when a window is first needed: linking it would slow the start of every command.
#pragma once

#include "harness/library.h"

#define SDL_MAIN_HANDLED
#define SDL_DISABLE_IMMINTRIN_H
#include <SDL.h>

// clang-format off
#define SDL_CALLS(X) \
    X(SDL_Init) X(SDL_Quit) X(SDL_GetError) X(SDL_SetHint) X(SDL_GetCurrentVideoDriver) \
    X(SDL_CreateWindow) X(SDL_DestroyWindow) X(SDL_SetWindowTitle) X(SDL_SetWindowSize) X(SDL_GetWindowSize) \
    X(SDL_CreateRenderer) X(SDL_DestroyRenderer) X(SDL_RenderPresent) \
    X(SDL_SetRenderDrawColor) X(SDL_SetRenderDrawBlendMode) X(SDL_RenderFillRect) \
    X(SDL_RenderCopy) X(SDL_CreateTexture) X(SDL_DestroyTexture) X(SDL_UpdateTexture) \
    X(SDL_SetTextureBlendMode) X(SDL_SetTextureColorMod) \
    X(SDL_WaitEventTimeout) X(SDL_PollEvent) X(SDL_PushEvent) X(SDL_GetModState)
// clang-format on

typedef struct sdl_calls {
    SDL_CALLS(LIBRARY_POINTER)
} sdl_calls;
