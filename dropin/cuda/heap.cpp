#include "cuda/heap.hpp"
#include "cuda/context.hpp"

namespace heddle::dropin {
namespace {

// Each protected block costs the process a few of its 65,000 mappings.
constexpr std::size_t mostProtected = 4096;
constexpr std::size_t mostRemembered = 4096;

}  // namespace

Finding useAfterFree(std::string message, std::vector<FindingSite> history) {
  return {.kind = FindingKind::UseAfterFree,
          .message = std::move(message),
          .sites = std::move(history),
          .help = "free it only after its last use"};
}

const Piece* Block::pieceAt(std::uint64_t address) const {
  const auto below = pieces.lower_bound(address);
  if (below == pieces.end()) return nullptr;
  const Piece& piece = below->second;
  return address - below->first < piece.buffer.size() + (piece.isLive() ? 1 : 0) ? &piece : nullptr;
}

Heap::Heap(Session& session, std::recursive_mutex& mutex) : session_(session), mutex_(mutex) {
  if (session.settings.checks) session.atEnd = [this] { reportLeaks(); };
}

void* Heap::allocate(std::size_t bytes, Block::Kind kind, int device, std::shared_ptr<Pooling> pooling) {
  if (bytes == 0) return nullptr;
  // Programs try sizes to see what fits, so this is no misuse.
  if (bytes > session_.device.info().globalMemory - bytesInUse_) throw CallFailure{cudaErrorMemoryAllocation};
  const Buffer buffer = [&] {
    try {
      return session_.device.allocate(bytes);
    } catch (const Error&) {
      throw CallFailure{cudaErrorMemoryAllocation};
    } catch (const std::bad_alloc&) {
      throw CallFailure{cudaErrorMemoryAllocation};
    }
  }();
  if (session_.settings.checks && kind == Block::Kind::Device && live_.size() < mostProtected)
    buffer.memory().protect([this, start = buffer.address()](std::size_t offset) { reportHostAccess(start + offset); });
  Block& block = makeLive({buffer, kind, device, HostStack::here(), std::move(pooling)});
  if (CallAlias::current() != nullptr && block.pooling == nullptr) block.owner = CallAlias::current()->owner;
  return hostPointer(buffer.address());
}

Block& Heap::makeLive(Block block) {
  const std::uint64_t address = block.buffer.address();
  const std::uint64_t bytes = block.buffer.size();
  if (block.isForHostToo()) {
    using Pages = detail::CommandOrder::Pages;
    forHostToo_.insert(address);
    if (session_.checksOrder())
      session_.order.watch(address, bytes, block.kind == Block::Kind::Registered ? Pages::Shared : Pages::Own);
  }
  if (block.kind == Block::Kind::Managed) ++managedCount_;
  if (block.pooling != nullptr)
    block.pooling->usage.most = std::max(block.pooling->usage.most, block.pooling->usage.now += bytes);
  bytesInUse_ += bytes;
  return live_.emplace(address, std::move(block)).first->second;
}

void Heap::addVariable(const Buffer& buffer, int device) { makeLive({buffer, Block::Kind::Variable, device}); }

void Heap::removeVariable(std::uint64_t address) {
  if (const auto removed = live_.extract(address)) bytesInUse_ -= removed.mapped().buffer.size();
}

Block& Heap::addRegistered(std::span<std::byte> bytes, int device) {
  const auto above = live_.lower_bound(addressOf(bytes.data()) + bytes.size());
  if (above != live_.begin() &&
      std::prev(above)->first + std::prev(above)->second.buffer.size() > addressOf(bytes.data())) {
    require(std::prev(above)->second.kind == Block::Kind::Registered, cudaErrorInvalidValue,
            "that memory is the runtime's own");
    require(false, cudaErrorHostMemoryAlreadyRegistered, "some of that memory is registered already");
  }
  return makeLive({session_.device.adopt(bytes), Block::Kind::Registered, device, HostStack::here()});
}

void* Heap::reserveForGraph(std::size_t bytes, int device, std::shared_ptr<Pooling> pooling) {
  const Usage before = pooling->usage;
  void* pointer = allocate(bytes, Block::Kind::Device, device, pooling);
  live_.at(addressOf(pointer)).isOfGraph = true;
  release(addressOf(pointer));
  pooling->usage = before;
  return pointer;
}

const Block& Heap::revive(std::uint64_t address) {
  require(dormant_.contains(address), cudaErrorInvalidValue, "what the node allocated last time has not been freed");
  return makeLive(std::move(dormant_.extract(address).mapped().first));
}

bool Heap::isOfGraph(std::uint64_t address) const {
  return dormant_.contains(address) || (live_.contains(address) && live_.at(address).isOfGraph);
}

void Heap::free(std::uint64_t address, bool isPinned) {
  if (address == 0) return;
  const Block* block = find(address);
  Finding finding{.kind = FindingKind::InvalidFree};
  if (const auto history = block == nullptr ? historyOfFreed(address) : std::nullopt) {
    finding.message = "double free";
    finding.sites = *history;
    finding.help = "free it once, and set the pointer to null";
  } else if (block == nullptr || block->kind == Block::Kind::Variable || block->kind == Block::Kind::Registered) {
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

void Heap::markAllocated(std::uint64_t address, std::size_t bytes) {
  Block* block = find(address);
  require(block != nullptr && bytes <= block->buffer.size() - (address - block->buffer.address()),
          cudaErrorInvalidValue, "its {} bytes are not inside one allocation", bytes);
  auto earlier = block->pieces.upper_bound(address + bytes);
  while (earlier != block->pieces.end() && earlier->first + earlier->second.buffer.size() > address)
    earlier = block->pieces.erase(earlier);
  const Buffer buffer = block->buffer.slice(address - block->buffer.address(), bytes);
  buffer.memory().markPiece({buffer.offset(), bytes}, true);
  block->pieces.emplace(address, Piece{buffer, HostStack::here()});
}

void Heap::markFreed(std::uint64_t address) {
  Block* block = find(address);
  Finding finding{.kind = FindingKind::InvalidFree,
                  .message = "free of a pointer that no pool has marked as allocated",
                  .help = "free it once, by the pointer that the pool gave"};
  if (block == nullptr || !block->pieces.contains(address)) throw CallFailure{cudaErrorInvalidValue, finding};
  Piece& piece = block->pieces.at(address);
  if (!piece.isLive()) {
    finding.message = "double free";
    finding.sites = historyOfFreed(address).value();
    throw CallFailure{cudaErrorInvalidValue, finding};
  }
  piece.freed = HostStack::here();
  piece.buffer.memory().markPiece({piece.buffer.offset(), piece.buffer.size()}, false);
}

const Piece* Heap::pieceAt(std::uint64_t address) const {
  const auto above = live_.upper_bound(address);
  return above != live_.begin() ? std::prev(above)->second.pieceAt(address) : nullptr;
}

bool Heap::isInFreedPiece(std::uint64_t address) const {
  const Piece* piece = pieceAt(address);
  return piece != nullptr && !piece->isLive();
}

void Heap::release(std::uint64_t address) {
  Block block = std::move(live_.extract(address).mapped());
  bytesInUse_ -= block.buffer.size();
  forHostToo_.erase(address);
  if (block.kind == Block::Kind::Managed) --managedCount_;
  if (block.pooling != nullptr) block.pooling->usage.now -= block.buffer.size();
  if (block.kind == Block::Kind::Registered) return session_.order.forget(address, block.buffer.size());
  if (block.isOfGraph) {
    dormant_.emplace(address, std::pair(std::move(block), HostStack::here()));
    return;
  }
  block.buffer.memory().revoke([this, address](std::size_t offset) { reportHostAccess(address + offset); });

  freed_.emplace(address, Freed{block.buffer, block.made, HostStack::here()});
  freedInOrder_.push_back(address);
  bytesRemembered_ += block.buffer.size();
  while (freedInOrder_.size() > mostRemembered ||
         (freedInOrder_.size() > 1 && bytesRemembered_ > session_.device.info().globalMemory)) {
    bytesRemembered_ -= freed_.extract(freedInOrder_.front()).mapped().revoked.size();
    freedInOrder_.pop_front();
  }
}

void Heap::reportLeaks(std::optional<int> device) {
  // Report no leaks after an error, when programs exit without freeing, nor while another thread is in a call.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || session_.journal.hasError()) return;
  std::map<HostStack, std::pair<std::uint64_t, std::uint64_t>> byPlace;
  for (const auto& [address, block] : live_) {
    // Python's bindings leave their memory to the end of the process.
    if (block.kind == Block::Kind::Variable || block.kind == Block::Kind::Registered ||
        block.made.scriptLine() != nullptr || block.device != device.value_or(block.device))
      continue;
    ++byPlace[block.made].first;
    byPlace[block.made].second += block.buffer.size();
  }
  for (const auto& [made, lost] : byPlace) {
    session_.journal.addIfWanted({FindingKind::Leak, Severity::Warning, fmt::format("leak of {} bytes", lost.second),
                                  lost.first, made.sites("allocated here, and never freed"),
                                  "free it before the program ends or resets the device"});
  }
}

void Heap::freeAll(int device) {
  if (session_.settings.checks) reportLeaks(device);
  for (auto next = live_.begin(); next != live_.end();) {
    const auto& [address, block] = *next++;
    if (block.device != device) continue;
    if (block.kind != Block::Kind::Variable) {
      release(address);
    } else {
      removeVariable(address);
    }
  }
}

void Heap::freeOwnedBy(const void* owner) {
  for (auto next = live_.begin(); next != live_.end();) {
    const auto& [address, block] = *next++;
    if (block.owner == owner && block.kind != Block::Kind::Variable) release(address);
  }
}

Block* Heap::find(std::uint64_t address, std::uint64_t margin) {
  // Registered memory has the host's other objects right beside it.
  const auto marginOf = [&](const Block& block) { return block.kind == Block::Kind::Registered ? 0 : margin; };
  const auto above = live_.upper_bound(address);
  if (above != live_.begin()) {
    Block& below = std::prev(above)->second;
    if (address - below.buffer.address() < below.buffer.size() + marginOf(below)) return &below;
  }
  return above != live_.end() && above->first - address <= marginOf(above->second) ? &above->second : nullptr;
}

std::optional<std::vector<FindingSite>> Heap::historyOfFreed(std::uint64_t address) const {
  const auto sitesOf = [](const HostStack& freed, const HostStack& made, std::size_t calls) {
    std::vector<FindingSite> sites = freed.sites("freed here", calls);
    std::ranges::move(made.sites("allocated here", calls), std::back_inserter(sites));
    return sites;
  };
  // A piece's innermost line is the pool's own, so its caller is shown too.
  if (isInFreedPiece(address)) return sitesOf(pieceAt(address)->freed.value(), pieceAt(address)->made, 2);
  if (const auto asleep = dormant_.lower_bound(address);
      asleep != dormant_.end() && address - asleep->first < asleep->second.first.buffer.size())
    return sitesOf(asleep->second.second, asleep->second.first.made, 1);
  const auto below = freed_.lower_bound(address);
  if (below == freed_.end() || address - below->first >= below->second.revoked.size()) return std::nullopt;
  return sitesOf(below->second.freed, below->second.made, 1);
}

void Heap::assumeHostWrites() {
  for (const std::uint64_t address : forHostToo_) live_.at(address).buffer.memory().assumeWritten();
}

void Heap::reportHostAccess(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  if (const Block* block = find(address)) {
    session_.reportAtCaller({.kind = FindingKind::HostAccess,
                             .message = fmt::format("the host touches device memory: byte {} of {}",
                                                    address - block->buffer.address(), block->buffer.size()),
                             .sites = block->made.sites("allocated here", 1),
                             .help = "copy it to the host first, or allocate it as managed memory"},
                            "the access");
  } else if (auto history = historyOfFreed(address)) {
    session_.reportAtCaller(useAfterFree("the host touches freed memory", std::move(*history)), "the access");
  }
}

}  // namespace heddle::dropin
