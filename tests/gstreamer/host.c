/* Runs a pipeline with planted faults, and without a main loop: host DESCRIPTION [ACTION...]
 *
 * In the first three, MS is a delay; -1 hangs for good and -2 crashes. It hits the buffer numbered
 * FIRST and each EVERY-th after that, or only that one if EVERY is 0.
 *
 *   hold,ELEMENT,MS,FIRST,EVERY       inside an identity, a fakesrc or a fakesink
 *   probe,ELEMENT.PAD,MS,FIRST,EVERY  in a pad probe
 *   sample,ELEMENT,MS,FIRST,EVERY     in an appsink's callback
 *   spin,ELEMENT,MS,0,1               as hold, but on the CPU
 *   pause,-,MS,FIRST,0                pauses the pipeline after FIRST ms
 *   branch,TEE,MS,0,0                 adds and removes MS branches while it plays
 *   lists,APPSRC,MS,0,0               pushes MS lists of five buffers
 *   idle,-,MS,0,0                     stays for MS after the end of the stream
 *
 * With the description `pads` it pushes between pads that have no parent. With `fork` it does so
 * and forks, and the child pushes through a pad of its own until the parent is killed. */
#include <gst/gst.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  char verb[16], target[64];
  int ms, first, every, seen;
} Action;

static double cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void delay(Action* action) {
  int past = action->seen++ - action->first;
  if (past < 0 || (action->every ? past % action->every : past)) return;
  if (action->ms == -2) raise(SIGSEGV);
  if (!strcmp(action->verb, "spin")) {
    for (double end = cpu_ms() + action->ms; cpu_ms() < end;) continue;
  } else {
    g_usleep(action->ms < 0 ? 600 * G_USEC_PER_SEC : action->ms * 1000);
  }
}

static GstPadProbeReturn on_probe(GstPad* pad, GstPadProbeInfo* info, gpointer action) {
  (void)pad, (void)info;
  delay(action);
  return GST_PAD_PROBE_OK;
}

static GstFlowReturn on_sample(GstElement* sink, gpointer action) {
  GstSample* sample = NULL;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  delay(action);
  if (sample) gst_sample_unref(sample);
  return GST_FLOW_OK;
}

static GstBufferList* five_buffers(void) {
  GstBufferList* list = gst_buffer_list_new();
  for (int size = 1; size <= 5; ++size)
    gst_buffer_list_add(list, gst_buffer_new_allocate(NULL, size, NULL));
  return list;
}

static GstFlowReturn swallow(GstPad* pad, GstObject* parent, GstBuffer* buffer) {
  (void)pad, (void)parent;
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static void push_between_bare_pads(void) {
  for (int round = 0; round < 400; ++round) {
    GstPad *from = gst_pad_new("from", GST_PAD_SRC), *to = gst_pad_new("to", GST_PAD_SINK);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_BYTES);
    gst_pad_set_chain_function(to, swallow);
    gst_pad_set_active(from, TRUE);
    gst_pad_set_active(to, TRUE);
    gst_pad_push_event(from, gst_event_new_stream_start("bare"));
    gst_pad_push_event(from, gst_event_new_segment(&segment));
    g_assert(gst_pad_push(from, gst_buffer_new()) == GST_FLOW_NOT_LINKED);
    gst_pad_link(from, to);
    g_assert(gst_pad_push_list(from, gst_buffer_list_new()) == GST_FLOW_OK);
    g_assert(gst_pad_push_list(from, five_buffers()) == GST_FLOW_OK);
    gst_object_unref(from);
    gst_object_unref(to);
  }
}

static void push_in_a_child(void) {
  pid_t parent = getpid();
  if (fork()) pause();
  GstPad* pad = gst_pad_new("child", GST_PAD_SRC);
  for (; getppid() == parent; g_usleep(20000)) gst_pad_push(pad, gst_buffer_new());
}

static void add_and_remove_branch(GstElement* pipeline, GstElement* tee) {
  GstElement* branch =
      gst_parse_bin_from_description("identity name=visitor ! fakesink async=false", TRUE, NULL);
  GstPad *from = gst_element_request_pad_simple(tee, "src_%u"), *to = branch->sinkpads->data;
  gst_bin_add(GST_BIN(pipeline), branch);
  gst_element_set_state(branch, GST_STATE_PLAYING);
  gst_pad_link(from, to);
  g_usleep(5000);
  gst_element_release_request_pad(tee, from);
  gst_object_unref(from);
  gst_element_set_state(branch, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(pipeline), branch);
}

static void prepare(GstElement* pipeline, Action* action) {
  char* pad = strchr(action->target, '.');
  if (pad) *pad++ = 0;
  GstElement* element = gst_bin_get_by_name(GST_BIN(pipeline), action->target);
  if (!strcmp(action->verb, "hold") || !strcmp(action->verb, "spin")) {
    g_object_set(element, "signal-handoffs", TRUE, NULL);
    g_signal_connect_swapped(element, "handoff", G_CALLBACK(delay), action);
  } else if (!strcmp(action->verb, "probe")) {
    gst_pad_add_probe(gst_element_get_static_pad(element, pad), GST_PAD_PROBE_TYPE_BUFFER, on_probe,
                      action, NULL);
  } else if (!strcmp(action->verb, "sample")) {
    g_object_set(element, "emit-signals", TRUE, NULL);
    g_signal_connect(element, "new-sample", G_CALLBACK(on_sample), action);
  }
}

static void play(GstElement* pipeline, const Action* action) {
  GstElement* element = gst_bin_get_by_name(GST_BIN(pipeline), action->target);
  GstFlowReturn result;
  if (!strcmp(action->verb, "pause")) {
    g_usleep(action->first * 1000);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    g_usleep(action->ms * 1000);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
  } else if (!strcmp(action->verb, "branch")) {
    for (int i = 0; i < action->ms; ++i) add_and_remove_branch(pipeline, element);
    gst_element_send_event(pipeline, gst_event_new_eos());
  } else if (!strcmp(action->verb, "lists")) {
    for (int i = 0; i < action->ms; ++i)
      g_signal_emit_by_name(element, "push-buffer-list", five_buffers(), &result);
    g_signal_emit_by_name(element, "end-of-stream", &result);
  }
}

int main(int argc, char** argv) {
  gst_init(NULL, NULL);
  if (!strcmp(argv[1], "pads")) return push_between_bare_pads(), 0;
  if (!strcmp(argv[1], "fork")) return push_between_bare_pads(), push_in_a_child(), 0;
  GError* error = NULL;
  GstElement* pipeline = gst_parse_launch(argv[1], &error);
  g_assert_no_error(error);
  Action* actions = g_new0(Action, argc);
  for (int i = 2; i < argc; ++i) {
    Action* a = &actions[i];
    sscanf(argv[i], "%15[^,],%63[^,],%d,%d,%d", a->verb, a->target, &a->ms, &a->first, &a->every);
    prepare(pipeline, a);
  }
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (int i = 2; i < argc; ++i) play(pipeline, &actions[i]);
  GstMessage* last = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                                GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (!strcmp(actions[argc - 1].verb, "idle")) g_usleep(actions[argc - 1].ms * 1000);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return GST_MESSAGE_TYPE(last) != GST_MESSAGE_EOS;
}
