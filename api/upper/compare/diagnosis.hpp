#pragma once

#include "heddle/differential.hpp"

namespace heddle {

/// One device's part of a differential test.
struct Inquiry {
  const Experiment& experiment;
  const EmulatorOptions& settings;
  const Observation& reference;
  Device device;
};

/// The other schedules are numbered: the reverse one, and then the random ones by their seeds.
EmulatorOptions withSchedule(EmulatorOptions settings, unsigned number);
std::string dependenceOnSchedule(unsigned number);

/// Runs the checks, and fills in who wrote the first element that differs. If they find errors, those are the cause.
/// Returns their warnings. `array` is the index of the first divergence among the observed arrays.
std::vector<Finding> findDefects(const Inquiry& inquiry, std::size_t array, DeviceComparison& result);

/// The same, and then tries the other causes.
void diagnose(const Inquiry& inquiry, std::size_t array, DeviceComparison& result);

}  // namespace heddle
