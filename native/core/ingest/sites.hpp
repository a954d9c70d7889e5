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

  bool operator==(const Site&) const = default;
};

class Sites {
 public:
  Sites() { clear(); }

  // The texts may be any bytes; they are made valid UTF-8 when they are stored.
  SiteId intern(const Site& site) { return intern(site, hash_of(site)); }
  // A new id even for a site that is known, so that it can be the key of a format's lookup table.
  SiteId add(const Site& site) {
    return keys_.intern(
        hash_pair(size(), 0), [](std::string_view) { return false; },
        [&](Bytes& keys) { encode(site, keys); });
  }
  SiteId intern(const Sites& other, SiteId theirs) {
    return theirs == kNoSite ? kNoSite : intern(other[theirs]);
  }
  // The id here of each of `other`.
  std::vector<SiteId> intern_all(const Sites& other) {
    std::vector<uint64_t> hashes(other.size());
    for (SiteId i = 1; i < hashes.size(); ++i) hashes[i] = hash_of(other[i]);
    std::vector<SiteId> ids(other.size(), kNoSite);
    for (SiteId i = 1; i < ids.size(); ++i) {
      if (i + 8 < ids.size()) keys_.expect(hashes[i + 8]);
      ids[i] = intern(other[i], hashes[i]);
    }
    return ids;
  }

  // Valid until the next call of intern().
  Site operator[](SiteId id) const { return id == kNoSite ? Site{} : decode(keys_[id]); }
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

  static uint64_t hash_of(const Site& site) {
    uint64_t hash = hash_bytes(site.name, hash_bytes(site.category, site.color));
    return site.line || !site.file.empty() ? hash_bytes(site.file, hash + site.line) : hash;
  }
  SiteId intern(const Site& site, uint64_t hash) {
    return keys_.intern(
        hash, [&](std::string_view key) { return !key.empty() && decode(key) == site; },
        [&](Bytes& keys) { encode(site, keys); });
  }
  void encode(const Site& site, Bytes& keys) {
    // The texts may be those of another site, which move when the keys grow.
    texts_.clear();
    for (auto text : {site.name, site.category, site.file}) texts_.append(text);
    keys.append(texts_.view());
    keys.put(Footer{static_cast<uint32_t>(site.name.size()),
                    static_cast<uint32_t>(site.category.size()), site.line, site.color});
  }
  static Site decode(std::string_view key) {
    const char* end = key.data() + key.size() - sizeof(Footer);
    auto footer = load<Footer>(end);
    const char* category = key.data() + footer.name_size;
    const char* file = category + footer.category_size;
    return {{key.data(), category}, {category, file}, {file, end}, footer.line, footer.color};
  }

  Interner keys_;
  Bytes texts_;
};

}  // namespace traceglass
