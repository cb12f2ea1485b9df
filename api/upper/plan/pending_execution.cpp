#include <fmt/format.h>

#include "plan/plan.hpp"

namespace heddle {

struct detail::PendingState {
  std::shared_ptr<Plan> plan;
  std::shared_future<ExecutionResult> result;
  std::atomic<bool> wasAsked = false;

  ~PendingState() {
    try {
      if (!wasAsked && result.valid()) result.get();
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "heddle: error: an execution that nobody waited for has failed: %s\n", failure.what());
    }
  }
};

PendingExecution detail::Plan::executeAsync() {
  beginExecution();
  auto state = std::make_shared<PendingState>();
  state->plan = shared_from_this();
  state->result = std::async(std::launch::async, [this] { return completeExecution(); });
  pending_ = state->result;
  return PendingExecution(std::move(state));
}

void detail::Plan::awaitPending() {
  if (pending_.valid()) std::exchange(pending_, {}).wait();
}

bool PendingExecution::isReady() const {
  return state_->result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

ExecutionResult PendingExecution::get() const {
  state_->wasAsked = true;
  return state_->result.get();
}

}  // namespace heddle
