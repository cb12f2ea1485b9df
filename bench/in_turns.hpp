#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <string>

namespace heddle {

using Microseconds = std::chrono::duration<double, std::micro>;

template <class Work>
Microseconds meanTime(Work& work, int repeats) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  return Microseconds(std::chrono::steady_clock::now() - start) / repeats;
}

/// Times two ways of doing one thing in turns, so that the machine's noise meets both alike. Each turn has `repeats`
/// calls, where a change of sides has a cost of its own.
template <class Ours, class Other>
void timeInTurns(benchmark::State& state, Ours ours, const std::string& otherName, Other other, int repeats = 1) {
  ours();
  other();
  Microseconds ourTime{};
  Microseconds otherTime{};
  for ([[maybe_unused]] auto iteration : state) {
    ourTime += meanTime(ours, repeats);
    otherTime += meanTime(other, repeats);
  }
  state.counters["us"] = {ourTime.count(), benchmark::Counter::kAvgIterations};
  state.counters[otherName + "_us"] = {otherTime.count(), benchmark::Counter::kAvgIterations};
  state.counters["ratio"] = ourTime / otherTime;
}

}  // namespace heddle
