/* The recorder's macros. A `name` is a string literal, and `...` is up to twelve options. */
#ifndef TRACEGLASS_MACROS_H
#define TRACEGLASS_MACROS_H
#ifndef TRACEGLASS_SHOW_WARNINGS
#pragma GCC system_header
#endif

#include "expansion.h"

/* --- Spans --- */

/* TG_SPAN(name, ...) times the rest of the scope. */
#define TG_SPAN(...) TG_RT_SCOPED(TG_RT_UNIQUE, "" __VA_ARGS__, )
/* A span named after the enclosing function. */
#define TG_FUNCTION(...) TG_RT_SCOPED(TG_RT_UNIQUE, __func__, __VA_ARGS__)
/* TG_SPAN_AS(variable, name, ...) also declares a tg_span, for TG_NEXT, TG_ANNOTATE or TG_END. */
#define TG_SPAN_AS(variable, ...) TG_RT_SCOPED(variable, "" __VA_ARGS__, )
/* TG_BEGIN(name, ...) gives a tg_span that lasts until TG_END, on the same thread. */
#define TG_BEGIN(...) TG_RT_BEGIN_ANYWHERE("" __VA_ARGS__, )
#define TG_END(span) TG_RT_END_SPAN(span)
/* TG_NEXT(span, name, ...) ends `span` and puts the next one in its place. */
#define TG_NEXT(span, ...) TG_RT_NEXT_SPAN(span, "" __VA_ARGS__, )
/* Adds arguments to a span that is still open. */
#define TG_ANNOTATE(span, ...) TG_RT_ANNOTATE_SPAN(span, __VA_ARGS__)

/* --- Points in time --- */

/* TG_INSTANT(name, ...) */
#define TG_INSTANT(...) TG_RT_POINT(TG_RT_INSTANT, 0, "" __VA_ARGS__, )
/* TG_FRAME(name, ...) marks the boundary between two frames. */
#define TG_FRAME(...) TG_RT_POINT(TG_RT_FRAME, 0, "" __VA_ARGS__, )
/* TG_COUNTER(name, number, ...) */
#define TG_COUNTER(name, ...) TG_RT_COUNT("" name, __VA_ARGS__, )
/* TG_VALUE(name, value, ...) takes whatever TG_ARG takes. */
#define TG_VALUE(name, ...) TG_RT_ONE_VALUE("" name, __VA_ARGS__, )
/* TG_VALUES(name, pointer, count, ...) records an array of numbers. */
#define TG_VALUES(name, elements, ...) TG_RT_MANY_VALUES("" name, elements, __VA_ARGS__, )
/* TG_FLOW_*(name, id, ...) draw arrows between the spans in which one name and id appear. */
#define TG_FLOW_BEGIN(name, ...) TG_RT_FLOW(TG_RT_FLOW_BEGIN, "" name, __VA_ARGS__, )
#define TG_FLOW_STEP(name, ...) TG_RT_FLOW(TG_RT_FLOW_STEP, "" name, __VA_ARGS__, )
#define TG_FLOW_END(name, ...) TG_RT_FLOW(TG_RT_FLOW_END, "" name, __VA_ARGS__, )

/* Names this thread. */
#define TG_THREAD(name) TG_RT_NAME_THREAD(name)

/* --- Options that are constants --- */

#define TG_CATEGORY(literal) (TG_RT_PICK(literal), , , , )
/* The implementation that runs inside the span: "IPP", "OpenCL", "AVX2". */
#define TG_TAG(literal) (, TG_RT_PICK(literal), , , )
/* 0xRRGGBB or 0xAARRGGBB. */
#define TG_COLOR(color) (, , | TG_RT_OPAQUE(color), , )
#define TG_LEVEL(level) (, , | TG_RT_CAST(uint64_t, level) << 32, , )
/* What is nested in the span is counted, not recorded. */
#define TG_SKIP_NESTED TG_RT_STATUS_BITS(TG_STATUS_SKIP_NESTED)
/* Recorded even inside a span that skips what is nested. */
#define TG_FORCED TG_RT_STATUS_BITS(TG_STATUS_FORCED ^ TG_STATUS_ON)
/* Off until tg_set_site_status switches it on. */
#define TG_OFF_BY_DEFAULT TG_RT_STATUS_BITS(TG_STATUS_ON)

/* --- Options that are evaluated each time, and only while recording --- */

/* A number, a bool, a string or a pointer; in C++ also an enum, a string class or a container. */
#define TG_ARG(key, value) TG_RT_DYNAMIC(TG_RT_ARG_OF(key, value))
#define TG_ARRAY(key, elements, count) TG_RT_DYNAMIC(TG_RT_ARRAY_OF(key, elements, count))
/* Text that need not end in a NUL. */
#define TG_TEXT(key, text, size) TG_RT_DYNAMIC(tg_rt_text_n(key, text, size))
/* A name made at run time. The literal still names the call site. */
#define TG_NAME(text) TG_RT_DYNAMIC(tg_rt_as_name(TG_RT_ARG_OF("", text)))
/* The span's parent on another thread, from tg_current_span(). */
#define TG_PARENT(span) TG_RT_DYNAMIC(tg_rt_parent(span))

#endif
