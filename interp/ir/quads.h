// The lanes of a lane's quad of pixels, for derivatives.
#pragma once

#define TOP_LEFT(lane) ((lane) & ~3)
#define TOP_RIGHT(lane) (TOP_LEFT(lane) + 1)
#define BOTTOM_LEFT(lane) (TOP_LEFT(lane) + 2)
#define OWN_ROW_LEFT(lane) ((lane) & ~1)
#define OWN_ROW_RIGHT(lane) ((lane) | 1)
#define OWN_COLUMN_TOP(lane) ((lane) & ~2)
#define OWN_COLUMN_BOTTOM(lane) ((lane) | 2)
