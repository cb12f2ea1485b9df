#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <string>

namespace heddle {

/// Times two ways of doing one thing in turns, so that the machine's noise meets both alike. Each turn has `repeats`
/// calls, where a change of sides has a cost of its own.
template <class Ours, class Other>
void timeInTurns(benchmark::State& state, Ours ours, const std::string& otherName, Other other, int repeats = 1) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  const auto timeOf = [repeats](auto& work) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) work();
    return Microseconds(std::chrono::steady_clock::now() - start) / repeats;
  };
  ours();
  other();
  Microseconds ourTime{};
  Microseconds otherTime{};
  for ([[maybe_unused]] auto iteration : state) {
    ourTime += timeOf(ours);
    otherTime += timeOf(other);
  }
  state.counters["us"] = {ourTime.count(), benchmark::Counter::kAvgIterations};
  state.counters[otherName + "_us"] = {otherTime.count(), benchmark::Counter::kAvgIterations};
  state.counters["ratio"] = ourTime / otherTime;
}

}  // namespace heddle
