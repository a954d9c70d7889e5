// Programs that only record often include this header too, as easy_profiler's samples do. Its
// reader is not here: `traceglass query` and the Python package read recordings.
#ifndef TRACEGLASS_EASY_READER_H
#define TRACEGLASS_EASY_READER_H

#include <atomic>
#include <cstdlib>
#include <sstream>
#include <unordered_map>
#include <vector>

#include "profiler.h"

#endif
