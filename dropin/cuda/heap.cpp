#include "cuda/heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "cuda/runtime.hpp"

namespace heddle::dropin {
namespace {

// Each of these costs the process a few of its 65,000 mappings.
constexpr std::size_t mostHidden = 4096;
constexpr std::size_t mostRemembered = 4096;

std::span<std::byte> pagesOf(std::uint64_t address, std::size_t size) {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t first = address / page * page;
  return {hostPointer(first), (address + size - first + page - 1) / page * page};
}

void allow(std::span<std::byte> pages, bool isOpen) {
  mprotect(pages.data(), pages.size(), isOpen ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void allow(const Block& block, bool isOpen) { allow(pagesOf(block.buffer.address(), block.buffer.size()), isOpen); }

struct sigaction earlierAction;

void onFault(int signal, siginfo_t* info, void* context) {
  if (info->si_code > 0 && Runtime::get().heap.takeFault(addressOf(info->si_addr))) return;
  if ((earlierAction.sa_flags & SA_SIGINFO) != 0) return earlierAction.sa_sigaction(signal, info, context);
  sigaction(signal, &earlierAction, nullptr);
  if (info->si_code <= 0) raise(signal);
}

}  // namespace

Finding useAfterFree(std::string message, std::vector<FindingSite> history) {
  return {.kind = FindingKind::UseAfterFree,
          .message = std::move(message),
          .sites = std::move(history),
          .help = "free it only after its last use"};
}

Heap::Heap(Session& session, std::recursive_mutex& mutex) : session_(session), mutex_(mutex) {
  struct sigaction action{};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlierAction);
  if (session.settings.checks) session.atEnd = [this] { reportLeaks(); };
}

void* Heap::allocate(std::size_t bytes, Block::Kind kind) {
  if (bytes == 0) return nullptr;
  // Programs try sizes to see what fits, so this is no misuse.
  if (bytes > session_.device.info().globalMemory - bytesInUse_) throw CallFailure{cudaErrorMemoryAllocation};
  const Buffer buffer = [&] {
    try {
      return session_.device.allocate(bytes);
    } catch (const Error&) {
      throw CallFailure{cudaErrorMemoryAllocation};
    }
  }();
  const bool hides = session_.settings.checks && kind == Block::Kind::Device && live_.size() < mostHidden;
  const Block& block = live_.emplace(buffer.address(), Block{buffer, kind, HostStack::here(), hides}).first->second;
  if (hides) allow(block, false);
  if (block.isForHostToo()) forHostToo_.insert(buffer.address());
  bytesInUse_ += bytes;
  return hostPointer(buffer.address());
}

void Heap::addVariable(const Buffer& buffer) { live_.emplace(buffer.address(), Block{buffer, Block::Kind::Variable}); }

void Heap::free(std::uint64_t address, bool isPinned) {
  if (address == 0) return;
  const Block* block = find(address);
  Finding finding{.kind = FindingKind::InvalidFree};
  if (const auto history = block == nullptr ? historyOfFreed(address) : std::nullopt) {
    finding.message = "double free";
    finding.sites = *history;
    finding.help = "free it once, and set the pointer to null";
  } else if (block == nullptr || block->kind == Block::Kind::Variable) {
    finding.message = "free of a pointer that the runtime did not allocate";
    finding.help = "give memory back to the allocator that it came from";
  } else if (block->buffer.address() != address) {
    finding.message = fmt::format("free of a pointer to byte {} of an allocation", address - block->buffer.address());
    finding.sites = block->made.sites("allocated here", 1);
    finding.help = "free the pointer that the allocation gave";
  } else if (isPinned != (block->kind == Block::Kind::Pinned)) {
    finding.message = isPinned ? "device memory is freed as host memory" : "host memory is freed as device memory";
    finding.sites = block->made.sites("allocated here", 1);
    finding.help = "Malloc and MallocManaged go with Free; MallocHost and HostAlloc with FreeHost";
  } else {
    return release(address);
  }
  throw CallFailure{cudaErrorInvalidValue, finding};
}

/// The pages stay taken, so that a stale pointer leads to no other allocation.
void Heap::release(std::uint64_t address) {
  const auto entry = live_.find(address);
  Freed freed{entry->second.buffer.size(), entry->second.made, HostStack::here()};
  bytesInUse_ -= freed.size;
  forHostToo_.erase(address);
  live_.erase(entry);
  const std::span<std::byte> pages = pagesOf(address, freed.size);
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  if (mmap(pages.data(), pages.size(), PROT_NONE, flags, -1, 0) == MAP_FAILED) return;
  freed_.emplace(address, freed);
  freedInOrder_.push_back(address);
  bytesRemembered_ += freed.size;
  while (freedInOrder_.size() > mostRemembered ||
         (freedInOrder_.size() > 1 && bytesRemembered_ > session_.device.info().globalMemory)) {
    const std::size_t size = freed_.extract(freedInOrder_.front()).mapped().size;
    const std::span<std::byte> oldest = pagesOf(freedInOrder_.front(), size);
    munmap(oldest.data(), oldest.size());
    bytesRemembered_ -= size;
    freedInOrder_.pop_front();
  }
}

void Heap::reportLeaks() {
  // A program that gives up after an error frees nothing, and another thread may still be at work.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || session_.journal.hasError()) return;
  std::map<HostStack, std::pair<std::uint64_t, std::uint64_t>> byPlace;
  for (const auto& [address, block] : live_) {
    if (block.kind == Block::Kind::Variable) continue;
    ++byPlace[block.made].first;
    byPlace[block.made].second += block.buffer.size();
  }
  for (const auto& [made, lost] : byPlace) {
    session_.journal.addIfWanted({FindingKind::Leak, Severity::Warning, fmt::format("leak of {} bytes", lost.second),
                                  lost.first, made.sites("allocated here, and never freed"),
                                  "free it before the program ends or resets the device"});
  }
}

void Heap::freeAll() {
  if (session_.settings.checks) reportLeaks();
  std::erase_if(live_, [](const auto& entry) { return entry.second.kind == Block::Kind::Variable; });
  while (!live_.empty()) release(live_.begin()->first);
}

Block* Heap::find(std::uint64_t address, std::uint64_t margin) {
  const auto above = live_.upper_bound(address);
  if (above != live_.begin()) {
    Block& below = std::prev(above)->second;
    if (address - below.buffer.address() < below.buffer.size() + margin) return &below;
  }
  return above != live_.end() && above->first - address <= margin ? &above->second : nullptr;
}

std::optional<std::vector<FindingSite>> Heap::historyOfFreed(std::uint64_t address) const {
  const auto below = freed_.lower_bound(address);
  if (below == freed_.end() || address - below->first >= below->second.size) return std::nullopt;
  std::vector<FindingSite> sites = below->second.freed.sites("freed here", 1);
  std::ranges::move(below->second.made.sites("allocated here", 1), std::back_inserter(sites));
  return sites;
}

void Heap::assumeHostWrites() {
  for (const std::uint64_t address : forHostToo_) {
    const Buffer& buffer = live_.at(address).buffer;
    session_.queue.write(buffer, {hostPointer(address), buffer.size()}).wait();
  }
}

std::vector<Block*> Heap::blocks() {
  std::vector<Block*> all;
  all.reserve(live_.size());
  for (auto& [address, block] : live_) all.push_back(&block);
  return all;
}

Heap::Opening::Opening(const std::vector<Block*>& blocks) {
  for (Block* block : blocks) {
    if (block != nullptr && block->hides) allow(*opened_.emplace_back(block), true);
  }
}

Heap::Opening::~Opening() {
  for (const Block* block : opened_) allow(*block, false);
}

bool Heap::takeFault(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  if (Block* block = find(address); block != nullptr && block->kind == Block::Kind::Device) {
    // Another thread may have faulted on it first.
    if (!std::exchange(block->hides, false)) return true;
    allow(*block, true);
    session_.reportAtCaller({.kind = FindingKind::HostAccess,
                             .message = fmt::format("the host touches device memory: byte {} of {}",
                                                    address - block->buffer.address(), block->buffer.size()),
                             .sites = block->made.sites("allocated here", 1),
                             .help = "copy it to the host first, or allocate it as managed memory"},
                            "the access");
    return true;
  }
  auto history = historyOfFreed(address);
  if (!history) return false;
  const auto& [start, freed] = *freed_.lower_bound(address);
  allow(pagesOf(start, freed.size), true);
  session_.reportAtCaller(useAfterFree("the host touches freed memory", std::move(*history)), "the access");
  return true;
}

}  // namespace heddle::dropin
