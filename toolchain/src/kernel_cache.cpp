#include "toolchain/kernel_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <tuple>

#include "compiler_protocol.hpp"
#include "heddle/error.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace heddle::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hashLength = 32;
constexpr std::uintmax_t defaultMegabytes = 512;

std::string stateOf(const std::string& path) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) return "folder";
  const std::optional<std::string> bytes = absent ? std::nullopt : os::tryReadFile(path);
  return bytes ? contentHash(*bytes) : "absent";
}

std::uintmax_t capacity() {
  const std::string named = os::environmentVariable("HEDDLE_CACHE_MB");
  if (named.size() > 9 || named.find_first_not_of("0123456789") != std::string::npos) {
    throw Error(fmt::format("HEDDLE_CACHE_MB is '{}'; it must be a number of megabytes", named));
  }
  return (named.empty() ? defaultMegabytes : std::stoull(named)) << 20;
}

/// Listing a full cache takes longer than a compile, so evict about once for each hundredth of the capacity that is
/// stored. The key's hash serves as the random number, so that processes need no shared counter.
bool isTimeToEvict(const std::string& key, std::size_t addedBytes) {
  return XXH3_64bits(key.data(), key.size()) % (capacity() / 100 + 1) < addedBytes;
}

void markUsed(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

}  // namespace

std::string contentHash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

KernelCache::KernelCache() : folder_(os::cacheFolder()) {}

std::optional<Artifact> KernelCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path entryFile = folder_ / (key + ".entry");
  const std::string entry = os::tryReadFile(entryFile).value_or("");
  // The file holds the hash of its body, and then the body.
  const std::string_view body = std::string_view(entry).substr(std::min(hashLength, entry.size()));
  if (!entry.starts_with(contentHash(body))) return std::nullopt;

  auto manifest = protocol::decode<protocol::CacheEntry>(body);
  for (const auto& [path, state] : manifest.dependencies) {
    if (stateOf(path) != state) return std::nullopt;
  }
  const fs::path payloadFile = folder_ / manifest.payload;
  std::optional<std::string> bytes = os::tryReadFile(payloadFile);
  if (!bytes || contentHash(*bytes) != manifest.payload) return std::nullopt;
  markUsed(entryFile);
  markUsed(payloadFile);
  return Artifact{std::move(manifest.result), std::move(*bytes), payloadFile};
}

void KernelCache::store(const std::string& key, Artifact& artifact,
                        const std::vector<std::string>& dependencies) const {
  if (folder_.empty()) return;
  protocol::CacheEntry manifest{artifact.description, contentHash(artifact.bytes)};
  for (const std::string& path : dependencies) manifest.dependencies.emplace_back(path, stateOf(path));
  const std::string body = protocol::encode(manifest);
  if (isTimeToEvict(key, artifact.bytes.size() + body.size())) evict();
  try {
    os::saveFile(folder_ / manifest.payload, {artifact.bytes});
    os::saveFile(folder_ / (key + ".entry"), {contentHash(body), body});
  } catch (const Error&) {
    return;
  }
  artifact.file = folder_ / manifest.payload;
}

/// Deletes the files that were used longest ago. Another process may delete any of them first.
void KernelCache::evict() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::uintmax_t total = 0;
  std::error_code gone;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, gone)) {
    const std::uintmax_t size = file.file_size(gone);
    if (gone) continue;
    files.emplace_back(file.last_write_time(gone), size, file.path());
    total += size;
  }
  std::ranges::sort(files);
  const std::uintmax_t limit = capacity();
  for (const auto& [used, size, path] : files) {
    if (total <= limit) break;
    fs::remove(path, gone);
    total -= size;
  }
}

}  // namespace heddle::toolchain
