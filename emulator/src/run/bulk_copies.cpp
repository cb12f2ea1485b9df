#include "run/bulk_copies.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <ranges>

#include "matrix/elements.hpp"
#include "memory/device_memory.hpp"
#include "run/launch_run.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {
namespace {

using abi::TensorType;

/// All addresses and sizes are multiples of this, and a swizzle moves pieces of this size.
constexpr std::uint64_t bulkPiece = 16;

/// What a load gives past the edge of a tensor that asks for NaN, in every 16 bits.
constexpr std::uint16_t nanPattern = 0x7FF7;

std::uint64_t reduceFloats(abi::Operator op, TensorType type, std::uint32_t old, std::uint32_t operand) {
  const auto widen = [=](std::uint32_t bits) {
    if (type == TensorType::F16) return floatOfHalf(bits);
    const bool flushes = type == TensorType::F32Ftz || type == TensorType::TF32Ftz;
    return floatOfBits(type == TensorType::BF16 ? bits << 16
                                                : (flushes && (bits & floatInfinity) == 0 ? bits & floatSign : bits));
  };
  const float left = widen(old);
  const float right = widen(operand);
  float result = left + right;
  if (op != __HEDDLE_ADD) {
    const bool isLeftLess = left == right ? std::signbit(left) : left < right;
    result = std::isnan(right) || (!std::isnan(left) && isLeftLess == (op == __HEDDLE_MIN)) ? left : right;
  }
  if (type == TensorType::F16) return roundToHalf(result);
  if (type == TensorType::BF16) return roundToBfloat(result);
  return std::isnan(result) ? canonicalNan : bitsOfFloat(widen(bitsOfFloat(result)));
}

/// A NaN passes through as it is, even a signalling one.
std::uint64_t addDoubles(std::uint64_t old, std::uint64_t operand) {
  for (const std::uint64_t bits : {operand, old}) {
    if (std::isnan(std::bit_cast<double>(bits))) return bits;
  }
  return abi::combineWords(__HEDDLE_ADD, __HEDDLE_F64, old, operand);
}

std::uint64_t reduce(abi::Operator op, TensorType type, std::uint64_t old, std::uint64_t operand) {
  if (op == __HEDDLE_WRAPPING_INCREMENT) return old >= operand ? 0 : old + 1;
  if (op == __HEDDLE_WRAPPING_DECREMENT) return old == 0 || old > operand ? operand : old - 1;
  switch (type) {
    case TensorType::U32: return abi::combineWords(op, __HEDDLE_U32, old, operand);
    case TensorType::S32: return abi::combineWords(op, __HEDDLE_I32, old, operand);
    case TensorType::U64: return abi::combineWords(op, __HEDDLE_U64, old, operand);
    case TensorType::S64: return abi::combineWords(op, __HEDDLE_I64, old, operand);
    case TensorType::F64: return addDoubles(old, operand);
    default: return reduceFloats(op, type, old, operand);
  }
}

bool canReduce(abi::Operator op, TensorType type) {
  if (type < TensorType::U32) return false;
  if (op == __HEDDLE_WRAPPING_INCREMENT || op == __HEDDLE_WRAPPING_DECREMENT) return type == TensorType::U32;
  return op == __HEDDLE_ADD || type < TensorType::F16 || (bytesOf(type) == 2 && op <= __HEDDLE_MAX);
}

/// To the nearest, with ties to even.
std::uint32_t roundToTf32(std::uint32_t bits) {
  if ((bits & ~floatSign) > floatInfinity) return canonicalNan & ~0x1FFFU;
  return (bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU;
}

/// Calls `change` with each element of the target and of the source, and stores what it returns.
template <class Change>
void changeEach(const BulkTransfer::Run& run, unsigned elementBytes, Change change) {
  for (std::uint64_t at = 0; at < run.bytes; at += elementBytes) {
    std::uint64_t old = 0;
    std::uint64_t operand = 0;
    std::memcpy(&old, run.to + at, elementBytes);
    std::memcpy(&operand, run.from + at, elementBytes);
    const std::uint64_t result = change(old, operand);
    std::memcpy(run.to + at, &result, elementBytes);
  }
}

}  // namespace

BulkTransfer::BulkTransfer(WorkItem& item, const abi::BulkCopy& copy, const std::byte* map)
    : copy_(copy),
      stores_(copy.operation.way == abi::BulkOperation::Way::Store),
      global_(stores_ ? copy.to : copy.from),
      shared_(stores_ ? copy.from : copy.to) {
  map_.type = copy.operation.type;
  if (map != nullptr) {
    std::memcpy(&map_, map, sizeof map_);
    global_ = toPointer(map_.address);
  }
  validate(item);
}

std::byte* BulkTransfer::mapOf(const abi::BulkCopy& copy) {
  if (copy.operation.axes == 0) return nullptr;
  return copy.operation.way == abi::BulkOperation::Way::Store ? copy.to : copy.from;
}

void BulkTransfer::validate(WorkItem& item) const {
  const auto require = [&](bool holds, FindingKind kind, const char* help, auto describe) {
    if (holds) return;
    reportFailure(item, kind, describe(), help);
    ResidentGroup::of(item).dropFiber(item);
  };
  const auto requireMultiple = [&](std::uint64_t value, std::uint64_t unit, const char* what, const char* help) {
    require(value % unit == 0, FindingKind::Misaligned, help, [&] {
      return fmt::format("misaligned bulk copy: {} is {} past a multiple of {} bytes", what, value % unit, unit);
    });
  };
  const unsigned axes = copy_.operation.axes;
  if (axes > 0) {
    const auto isBadAxis = [&](unsigned axis) {
      return map_.box[axis] - 1 >= 256 || (axis > 0 && map_.steps[axis] - 1 >= 8);
    };
    require(map_.signature == abi::TensorMap::ownSignature && map_.type <= TensorType::TF32Ftz && map_.swizzle < 4,
            FindingKind::ApiMisuse, "pass the address of a CUtensorMap that cuTensorMapEncodeTiled has filled in",
            [] { return "a tensor copy is given something that is no tensor map"; });
    require(
        map_.lastAxis + 1U == axes && std::ranges::none_of(std::views::iota(0U, axes), isBadAxis),
        FindingKind::ApiMisuse, "give the instruction as many coordinates as the map has dimensions, each with a box",
        [&] { return fmt::format("a tensor copy of {} dimensions is given a map of {}", axes, map_.lastAxis + 1); });
    requireMultiple(copy_.coordinates[0] * bytesOf(map_.type), bulkPiece, "the start of its box in a row",
                    "choose the first coordinate so that it is");
  }
  requireMultiple(reinterpret_cast<std::uintptr_t>(shared_), axes > 0 ? 128 : bulkPiece, "its address in shared memory",
                  "declare the array with __align__, and keep the offset a multiple of that");
  requireMultiple(reinterpret_cast<std::uintptr_t>(global_), bulkPiece, stores_ ? "its target" : "its source",
                  "align the offset");
  requireMultiple(copy_.bytes, bulkPiece, "its size", "copy the rest with ordinary accesses");
  require(!copy_.operation.reduces || canReduce(static_cast<abi::Operator>(copy_.operation.op), map_.type),
          FindingKind::ApiMisuse, "the PTX ISA lists the types that each operator takes",
          [] { return "a bulk reduction has an operator that its elements' type lacks"; });
}

std::uint64_t BulkTransfer::sizeOf(unsigned axis) const { return std::uint64_t{map_.sizes[axis] - 1} + 1; }

/// `global` is the row's element 0, or null if the row is outside the tensor.
void BulkTransfer::visitRow(std::byte* global, std::byte* shared, const std::function<void(const Run&)>& visit) const {
  const std::int64_t elementBytes = bytesOf(map_.type);
  const std::int64_t start = copy_.coordinates[0] * elementBytes;
  const std::int64_t length = map_.box[0] * elementBytes;
  // A store writes whole pieces, and so overwrites the padding after a row whose last piece is partial.
  const std::uint64_t rowBytes =
      (sizeOf(0) * elementBytes + (stores_ ? bulkPiece - 1 : 0)) & (stores_ ? -bulkPiece : ~0ULL);
  const auto end = static_cast<std::int64_t>(global != nullptr ? rowBytes : 0);
  const std::uintptr_t swizzled = (bulkPiece << map_.swizzle) - bulkPiece;
  const std::int64_t step = swizzled != 0 ? static_cast<std::int64_t>(bulkPiece) : length;
  for (std::int64_t at = 0; at < length; at += step) {
    const auto address = reinterpret_cast<std::uintptr_t>(shared + at);
    std::byte* piece = toPointer(address ^ (address >> 3 & swizzled));
    const std::int64_t before = std::clamp<std::int64_t>(-start - at, 0, step);
    const std::int64_t after = std::clamp<std::int64_t>(start + at + step - end, 0, step - before);
    const auto part = [&](std::int64_t offset, std::int64_t bytes, bool isInside) {
      std::byte* far = isInside && bytes > 0 ? global + start + at + offset : nullptr;
      if (bytes > 0 && (isInside || !stores_))
        visit({stores_ ? far : piece + offset, stores_ ? piece + offset : far, static_cast<std::uint64_t>(bytes)});
    };
    part(0, before, false);
    part(before, step - before - after, true);
    part(step - after, after, false);
  }
}

std::uint32_t BulkTransfer::forEachRun(const std::function<void(const Run&)>& visit) const {
  const unsigned axes = copy_.operation.axes;
  if (axes == 0) {
    if (copy_.bytes > 0) visit({copy_.to, copy_.from, copy_.bytes});
    return copy_.bytes;
  }
  const std::uint64_t rowBytes = std::uint64_t{map_.box[0]} * bytesOf(map_.type);
  const std::uint64_t pitch = std::max(rowBytes, bulkPiece << map_.swizzle);
  std::array<std::uint32_t, abi::TensorMap::mostAxes> place{};
  for (std::uint64_t row = 0;; ++row) {
    std::byte* global = global_;
    for (unsigned axis = 1; axis < axes && global != nullptr; ++axis) {
      const auto index = static_cast<std::uint64_t>(copy_.coordinates[axis] + place[axis]);
      global = index < sizeOf(axis) ? global + index * map_.strides[axis - 1] : nullptr;
    }
    visitRow(global, shared_ + row * pitch, visit);
    unsigned axis = 1;
    for (; axis < axes && (place[axis] += map_.steps[axis]) >= map_.box[axis]; ++axis) place[axis] = 0;
    if (axis == axes) return (row + 1) * rowBytes;
  }
}

void BulkTransfer::move(const Run& run) const {
  if (run.from == nullptr) {
    const std::uint16_t pattern = map_.fillsWithNan != 0 ? nanPattern : 0;
    for (std::uint64_t at = 0; at < run.bytes; ++at) run.to[at] = static_cast<std::byte>(pattern >> at % 2 * 8);
  } else if (copy_.operation.reduces) {
    changeEach(run, bytesOf(map_.type), [&](std::uint64_t old, std::uint64_t operand) {
      return reduce(static_cast<abi::Operator>(copy_.operation.op), map_.type, old, operand);
    });
  } else if (!stores_ && map_.type >= TensorType::TF32) {
    changeEach(run, sizeof(float), [](std::uint64_t /*old*/, std::uint64_t bits) { return roundToTf32(bits); });
  } else {
    std::memmove(run.to, run.from, run.bytes);
  }
}

std::uint32_t copyInBulk(abi::WorkItem* caller, const abi::BulkCopy* copy) {
  auto& item = static_cast<WorkItem&>(*caller);
  const BulkTransfer transfer(item, *copy, BulkTransfer::mapOf(*copy));
  ResidentGroup& group = ResidentGroup::of(item);
  if (copy->operation.reduces && !group.hasToken) group.run().awaitToken(group);
  return transfer.forEachRun([&](const BulkTransfer::Run& run) { transfer.move(run); });
}

}  // namespace heddle::emulation
