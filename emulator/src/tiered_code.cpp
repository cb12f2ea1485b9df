#include "tiered_code.hpp"

#include <system_error>

namespace heddle::emulation {

void TieredCode::compile(bool onlyIfQuick, const toolchain::Patience& patience) {
  protocol::NativeRequest request = request_;
  request.onlyIfQuick = onlyIfQuick;
  if (!code_.emplace(request, bitcode_, patience).description().isSlowToCompile)
    ready_.store(&*code_, std::memory_order_release);
}

const NativeCode* TieredCode::get(bool mustWait) {
  if (const NativeCode* code = ifReady()) return code;
  const auto start = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (!isSlow_ && ifReady() == nullptr) {
    // Every caller asks in this order, so that each finds what any other has cached.
    compile(true, {});
    isSlow_ = ifReady() == nullptr;
    if (isSlow_) compile(false, {.takesOnlyCached = true});
  }
  if (mustWait && beside_.joinable()) beside_.join();
  if (mustWait && ifReady() == nullptr) compile(false, {});
  waited_ += (std::chrono::steady_clock::now() - start).count();
  return ifReady();
}

const NativeCode& TieredCode::wait() { return *get(true); }

const NativeCode* TieredCode::ifQuick() { return get(false); }

void TieredCode::noteTimeLost(std::chrono::nanoseconds time) {
  constexpr std::int64_t worthCompiling = std::chrono::nanoseconds(std::chrono::milliseconds(100)).count();
  const std::int64_t before = lost_.fetch_add(time.count());
  if (before >= worthCompiling || before + time.count() < worthCompiling) return;
  const std::scoped_lock lock(mutex_);
  if (ifReady() != nullptr) return;
  // If the compile fails, or no thread can start, the other code goes on. `wait` would try again, and say why.
  try {
    beside_ = std::jthread([this](const std::stop_token& stop) {
      try {
        compile(false, {.stop = stop});
      } catch (const std::exception&) {
        return;
      }
    });
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace heddle::emulation
