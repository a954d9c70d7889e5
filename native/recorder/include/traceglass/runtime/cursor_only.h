/* The cursor alone, for a program that follows recordings and makes none. */
#ifndef TRACEGLASS_CURSOR_ONLY_H
#define TRACEGLASS_CURSOR_ONLY_H
#pragma GCC system_header

#include "../internal.h"
#include "attributes.h"

TG_RT_OPEN
#include "os_linux.h"

#include "cursor.h"
TG_RT_CLOSE

#endif
