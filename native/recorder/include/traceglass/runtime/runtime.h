/* The recorder's runtime, in the subset that C99 and C++11 share.
 *
 * Every executable and library carries its own copy of this code, and all copies work on one block
 * of data (state.h). That data never points into a library, so any of them can be unloaded. */
#ifndef TRACEGLASS_RUNTIME_H
#define TRACEGLASS_RUNTIME_H
#ifndef TRACEGLASS_SHOW_WARNINGS
#pragma GCC system_header
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes" /* noinline on what is inline for linkage alone */

#include "attributes.h"

TG_RT_OPEN
/* Each part builds on those before it. */
/* clang-format off */
#include "os_linux.h"
#include "text.h"
#include "state.h"
#include "items.h"
#include "file.h"
#include "sites.h"
#include "clock.h"
#include "buffers.h"
#include "off_cpu.h"
#include "itt.h"
#include "threads.h"
#include "cursor.h"
#include "snapshot.h"
#include "spans.h"
#include "events.h"
#include "settings.h"
#include "control.h"
/* clang-format on */
TG_RT_CLOSE

#include "../listener/listener.h"

TG_RT_OPEN
#include "startup.h"
TG_RT_CLOSE

#pragma GCC diagnostic pop
#endif
