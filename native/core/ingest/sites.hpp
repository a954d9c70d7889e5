#pragma once

#include "ingest/event.hpp"
#include "util/interner.hpp"

namespace traceglass {

// All that the events of one place in the code have in common. It is stored once.
struct Site {
  std::string_view name = {};
  std::string_view category = {};
  std::string_view file = {};
  int32_t line = 0;    // 0 if unknown
  uint32_t color = 0;  // ARGB; 0 if none
};

class Sites {
 public:
  Sites() { clear(); }

  // The texts may be any bytes; they are made valid UTF-8 when they are stored.
  SiteId intern(const Site& site) {
    key_.clear();
    key_.append(site.name);
    key_.append(site.category);
    key_.append(site.file);
    key_.put(Footer{static_cast<uint32_t>(site.name.size()),
                    static_cast<uint32_t>(site.category.size()), site.line, site.color});
    return keys_.intern(key_.view());
  }
  SiteId intern(const Sites& other, SiteId theirs) { return keys_.intern(other.keys_[theirs]); }

  // Valid until the next call of intern().
  Site operator[](SiteId id) const {
    if (id == kNoSite) return {};
    std::string_view key = keys_[id];
    auto footer = load<Footer>(key.data() + key.size() - sizeof(Footer));
    key.remove_suffix(sizeof(Footer));
    return {key.substr(0, footer.name_size), key.substr(footer.name_size, footer.category_size),
            key.substr(footer.name_size + footer.category_size), footer.line, footer.color};
  }
  bool same_name(SiteId a, SiteId b) const { return a == b || (*this)[a].name == (*this)[b].name; }
  uint32_t size() const { return keys_.size(); }

  void clear() {
    keys_.clear();
    keys_.intern({});  // kNoSite
  }

 private:
  struct Footer {
    uint32_t name_size, category_size;
    int32_t line;
    uint32_t color;
  };

  Interner keys_;
  Bytes key_;
};

}  // namespace traceglass
