/* The numbers of the .tgr format, shared by the recorder and the decoder. They never change.
 * docs/recording-format.md explains them. */
#ifndef TRACEGLASS_FORMAT_H
#define TRACEGLASS_FORMAT_H

#include "types.h"

#define TG_RT_MAGIC UINT64_C(0x0a1a0a0d52475489) /* \x89 T G R \r \n \x1a \n */

enum { TG_RT_FORMAT_VERSION = 1 };
enum { TG_RT_FILE_IS_RING = 1, TG_RT_FILE_IS_COPY = 2, TG_RT_FILE_WAS_FULL = 4 };

typedef struct tg_rt_file_header {
  uint64_t magic;
  uint32_t version;
  uint32_t size;    /* of this header; the first block follows it */
  uint64_t mark;    /* random; opens every block */
  uint64_t session; /* equal in the processes of one run */
  int64_t start;    /* CLOCK_MONOTONIC */
  int64_t wall;     /* CLOCK_REALTIME at `start` */
  uint32_t flags;
  uint32_t writers;  /* how many writer numbers are taken */
  uint64_t unplaced; /* records dropped by threads that could not get a buffer */
} tg_rt_file_header;

enum {
  TG_RT_BLOCK_SEALED = 1, /* never changes once it is written */
  TG_RT_BLOCK_BUFFER = 2  /* mapped and rewritten by a thread */
};

/* Followed by `capacity` words, and then by the word ~mark ^ capacity. */
typedef struct tg_rt_block {
  uint64_t mark;
  uint32_t kind;
  uint32_t capacity;
  uint32_t writer;
  uint32_t stream; /* 0 holds the writer's definitions */
  uint32_t pid;
  uint32_t tid;
  uint64_t offset;    /* of the first word within the stream */
  uint64_t published; /* low half: words of records; high half: provisional words after them */
} tg_rt_block;

/* The low byte of a record's first word. Kinds below TG_RT_FIRST_ITEM take one word. */
enum {
  TG_RT_WORD_BEGIN = 0x01,
  TG_RT_WORD_END = 0x02,
  TG_RT_WORD_LEAF = 0x03,
  TG_RT_FIRST_ITEM = 0x10,

  TG_RT_CLOCK = 0x10,
  TG_RT_PROCESS = 0x11,
  TG_RT_THREAD = 0x12,
  TG_RT_SITE = 0x13,
  TG_RT_TRACK = 0x14,
  TG_RT_NOTE = 0x15,
  TG_RT_RESUME = 0x16,
  TG_RT_STILL_OPEN = 0x17,
  TG_RT_METADATA = 0x18,

  TG_RT_BEGIN = 0x20,
  TG_RT_END = 0x21,
  TG_RT_SPAN = 0x22,
  TG_RT_INSTANT = 0x23,
  TG_RT_COUNTER = 0x24,
  TG_RT_VALUE = 0x25,
  TG_RT_FRAME = 0x26,
  TG_RT_FLOW_BEGIN = 0x27,
  TG_RT_FLOW_STEP = 0x28,
  TG_RT_FLOW_END = 0x29,
  TG_RT_ANNOTATE = 0x2a,
  TG_RT_ANCHOR = 0x2b,
  TG_RT_OFF_CPU = 0x2c,
  TG_RT_SKIPPED = 0x2d
};

/* Which optional words an item has. They follow its second word, in this order. */
enum { TG_RT_HAS_TRACK = 1, TG_RT_HAS_TIME = 2, TG_RT_HAS_VALUE = 4 };
/* Flags an item whose arguments were shortened to fit. */
enum { TG_RT_WAS_CUT = 256 };

#endif
