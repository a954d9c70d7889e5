// Metadata becomes the arguments of its task, a row of the `metadata` table, or else an instant.
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#include "api.hpp"
#include "tasks.hpp"
#include "values.hpp"

namespace itt {
namespace {

void add(const Domain* domain, const Id& id, StringHandle* key, tg_rt_arg value) {
  const Thread& thread = Thread::current();
  const Task* task = thread.find(id);
  if (task && !task->track) {
    if (task->span.token) tg_rt_annotate(task->span, &value, 1);
  } else if (thread.records() && !is_opencv(text_of(domain))) {
    const IdText id_text(id);
    value.key = "value";
    const tg_rt_arg args[] = {value, tg_rt_text("id", id_text.text)};
    tg_rt_emit(TG_RT_INSTANT, name_of(domain, key).site, 0, args, id ? 2 : 1);
  }
}

// OpenCV reports the times one after another, and they make one argument.
void add_dropped_time(Thread& thread, const Task& task, const char* tag, uint64_t time) {
  std::string& times = thread.dropped_times;
  if (std::exchange(thread.dropped_times_of, task.span.token) != task.span.token) times = "{}";
  times.pop_back();
  times.append(times.size() > 1 ? ",\"" : "\"").append(tag).append("\":");
  char digits[20];
  times.append(digits, std::to_chars(digits, std::end(digits), time).ptr).push_back('}');
  const tg_rt_arg arg = tg_rt_make_arg("tag_ns", TG_RT_TYPE_JSON, times.data(), times.size());
  tg_rt_annotate(task.span, &arg, 1);
}

void add_opencv(const Id& id, const OpenCvName& key, tg_rt_arg value) {
  Thread& thread = Thread::current();
  const Task* task = thread.find(id);
  if (!task || !task->span.token) return;
  const OpenCvName& region = task->name->opencv;
  if (key.meaning == OpenCvName::kImplementationTime) {
    // A region with that tag only repeats its own duration.
    if (region.tag != key.tag) add_dropped_time(thread, *task, key.tag, value.bits);
    return;
  }
  // The arguments of a loop that the limits dropped are sent to the region around it.
  const bool is_loop =
      region.meaning == OpenCvName::kLoop || region.meaning == OpenCvName::kLoopBody;
  if (key.meaning == OpenCvName::kLoopArgument && !is_loop) return;
  if (key.meaning == OpenCvName::kSkipped) value.key = "skipped";
  tg_rt_annotate(task->span, &value, 1);
}

void metadata_add(const Domain* domain, Id id, StringHandle* key, Type type, size_t count,
                  void* data) {
  if (!data) return;
  const tg_rt_arg value = argument_of(text_of(key), type, count, data);
  const std::vector<Task>& tasks = Thread::current().tasks;
  if (!tasks.empty() && tasks.back().name->opencv && tasks.back().name->domain == domain) {
    return add_opencv(id, name_of(domain, key).opencv, value);
  }
  add(domain, id, key, value);
}

// A size of 0 or -1 stands for text that ends with NUL.
std::string_view text_in(const char* data, size_t size) {
  return {data, size && size <= PTRDIFF_MAX ? strnlen(data, size) : strlen(data)};
}

void metadata_str_add(const Domain* domain, Id id, StringHandle* key, const char* data,
                      size_t size) {
  if (data) add(domain, id, key, tg_rt_text_n(text_of(key), data, text_in(data, size).size()));
}

bool is_of_the_run(Scope scope) { return scope == Scope::global || scope == Scope::process; }

void metadata_add_with_scope(const Domain* domain, Scope scope, StringHandle* key, Type type,
                             size_t count, void* data) {
  if (!data || !is_of_the_run(scope)) return metadata_add(domain, {}, key, type, count, data);
  std::string text;
  visit_numbers(type, data, [&](const auto* numbers, int) {
    for (size_t i = 0; i < count; ++i) {
      char digits[32];
      text.append(i ? "," : "").append(digits, std::to_chars(digits, digits + 32, numbers[i]).ptr);
    }
  });
  tg_rt_metadata(text_of(key), text.c_str());
}

void metadata_str_add_with_scope(const Domain* domain, Scope scope, StringHandle* key,
                                 const char* data, size_t size) {
  if (!data || !is_of_the_run(scope)) return metadata_str_add(domain, {}, key, data, size);
  tg_rt_metadata(text_of(key), std::string(text_in(data, size)).c_str());
}

void add_formatted(const Domain* domain, const Id& id, StringHandle* format, va_list values) {
  char text[1024];
  if (!format || !format->text || std::vsnprintf(text, sizeof text, format->text, values) < 0) {
    return;
  }
  Guarded<metadata_str_add>::call(domain, id, format, text, 0);
}

void formatted_metadata_add(const Domain* domain, StringHandle* format, ...) {
  va_list values;
  va_start(values, format);
  add_formatted(domain, {}, format, values);
  va_end(values);
}

void formatted_metadata_add_overlapped(const Domain* domain, Id id, StringHandle* format, ...) {
  va_list values;
  va_start(values, format);
  add_formatted(domain, id, format, values);
  va_end(values);
}

}  // namespace

void* metadata_function(std::string_view name) {
  const Function functions[] = {
      ITT_FUNCTION(metadata_add),
      ITT_FUNCTION(metadata_str_add),
      ITT_FUNCTION(metadata_add_with_scope),
      ITT_FUNCTION(metadata_str_add_with_scope),
      {"formatted_metadata_add", reinterpret_cast<void*>(formatted_metadata_add)},
      {"formatted_metadata_add_overlapped",
       reinterpret_cast<void*>(formatted_metadata_add_overlapped)}};
  return find_in(functions, name);
}

}  // namespace itt
