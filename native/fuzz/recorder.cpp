// The parts of the recorder that read: the cursor that follows a recording, and the listener.
// They map their memory and make their own system calls, where AddressSanitizer sees no overrun,
// so the sizes are checked here.

#include <sys/socket.h>
#include <traceglass.h>
#include <unistd.h>

#include "targets.hpp"

namespace traceglass::fuzz {
namespace {

int append_to_string(void* text, const void* bytes, size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return 0;
}

void check_whole_blocks(std::string_view copy) {
  ByteReader in(copy);
  const auto header = in.get<tg_rt_file_header>();
  while (!in.done()) {
    const auto block = in.get<tg_rt_block>();
    in.take(uint64_t{block.capacity} * 8);
    const auto trailer = in.get<uint64_t>();
    require(in.ok() && block.mark == header.mark && trailer == (~block.mark ^ block.capacity) &&
                block.kind != TG_RT_BLOCK_BUFFER,
            "a copy is made of whole, sealed blocks");
  }
}

constexpr std::string_view kToken = "token";

// One connection to a listener that has no port and no thread.
class Conversation {
 public:
  Conversation() {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0, "there are sockets");
    client_ = ends[0];
    listener_->shared = tg_rt_attach();
    // With no room, even the right token starts no thread.
    listener_->clients = TG_RT_MAX_CLIENTS;
    kToken.copy(listener_->token, kToken.size());
    peer->listener = listener_.get();
    tg_os_hold(&peer->socket, ends[1]);
  }
  Conversation(const Conversation&) = delete;
  ~Conversation() {
    tg_rt_end_capture(peer.get(), TG_RT_ENDED_BY_FAILURE);
    tg_rt_hang_up(peer.get());
    close(client_);
    tg_configure("sites", nullptr);
    require(!tg_is_recording(), "the recording ends with its last capture");
  }

  // Calls `answer` for each request that is whole.
  void send(const Input& input, const std::function<void()>& answer) {
    input.feed_to([&](std::string_view piece) {
      ::send(client_, piece.data(), piece.size(), MSG_NOSIGNAL);
      while (tg_rt_receive(peer.get())) {
        require(peer->request.size < sizeof peer->request.text &&
                    !peer->request.text[peer->request.size],
                "a request fits, and its text ends");
        answer();
      }
      require(peer->is_broken || peer->received < sizeof peer->request, "a part of a request fits");
    });
  }

  struct Message {
    uint32_t kind, size, number;
  };

  // All that has come since the last call. The bodies of data messages go to `data`.
  std::vector<Message> replies(std::string& data) const {
    std::string bytes;
    char chunk[4096];
    for (ssize_t got; (got = read(client_, chunk, sizeof chunk)) > 0;) bytes.append(chunk, got);
    std::vector<Message> messages;
    for (ByteReader in(bytes); !in.done();) {
      const Message& message = messages.emplace_back(in.get<Message>());
      const std::string_view body = in.take(message.size);
      require(in.ok() && message.kind >= TG_RT_SAY_DONE && message.kind <= TG_RT_SAY_SITE,
              "replies are whole messages");
      if (message.kind == TG_RT_SAY_DATA) data += body;
    }
    return messages;
  }

  const std::unique_ptr<tg_rt_connection> peer = std::make_unique<tg_rt_connection>();

 private:
  const std::unique_ptr<tg_rt_listener> listener_ = std::make_unique<tg_rt_listener>();
  int client_;
};

void knock(const Input& input) {
  const Conversation::Message head{TG_RT_ASK_HELLO, kToken.size(), TG_RT_PROTOCOL};
  const bool is_right = input.content.starts_with(std::string(bytes_of(head)).append(kToken));
  Conversation conversation;
  conversation.send(input, [&] {
    tg_rt_admit(conversation.peer.get());
    std::string data;
    const auto replies = conversation.replies(data);
    require(replies.size() == 1 && (replies[0].number == TG_RT_REFUSED_FULL) == is_right,
            "only the right greeting gets past the token's check");
  });
}

void run_host() {
  TG_SPAN("frame", TG_CATEGORY("video"));
  TG_SPAN("decode", TG_ARG("number", 7));
  TG_COUNTER("queue", 3);
}

void make_requests(const Input& input) {
  Conversation conversation;
  tg_rt_connection* peer = conversation.peer.get();
  std::string capture;
  conversation.send(input, [&] {
    const bool is_stop = peer->request.kind == TG_RT_ASK_STOP;
    tg_rt_answer(peer);
    run_host();
    if (peer->cursor) tg_rt_send_news(peer, 0);
    require(!conversation.replies(capture).empty() || is_stop, "a request is answered");
    if (!capture.empty()) check_whole_blocks(capture);
    if (!peer->cursor) capture.clear();
  });
}

}  // namespace

// The two halves are a recording at two moments. At the first, a write may be under way.
void fuzz_cursor(Input input) {
  const size_t size = input.content.size() / 2;
  const MemoryFile file(input.content.substr(0, size - size * input.variation / 8));
  const std::unique_ptr<tg_rt_cursor, void (*)(tg_rt_cursor*)> cursor(
      tg_rt_cursor_on(dup(file.fd), 0), tg_rt_cursor_close);
  if (!cursor) return;
  std::string copy;
  const auto follow = [&](bool is_last) {
    const int error = tg_rt_cursor_read(cursor.get(), append_to_string, &copy, is_last);
    require(cursor->copies_size <= cursor->copies_bytes &&
                cursor->buffer_count * sizeof(tg_rt_watched) <= cursor->buffers_bytes,
            "the cursor stays inside its memory");
    require(!error && cursor->copies_bytes <= 64 << 20, "no length is trusted");
  };
  follow(false);
  file.overwrite(input.content.substr(size, size));
  follow(false);
  follow(true);
  check_whole_blocks(copy);

  input.content = copy;
  Import import(input);
  import.decode(*import.decoder("recording"), input, true);
  import.write_segment(true);
}

// What a stranger sends first, or an admitted client afterwards.
void fuzz_listener(Input input) { input.variation == 1 ? knock(input) : make_requests(input); }

}  // namespace traceglass::fuzz
