// Describes arithmetic faults, with their operands.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "check/describer.hpp"

namespace heddle::emulation {
namespace {

/// The floats that compiled code has left in `abi::CheckedGroup::value`, with no more digits than they have.
std::string spellFloats(const abi::WorkItem& item, std::int64_t count) {
  std::vector<std::string> operands;
  for (std::int64_t i = 0; i < count; ++i) {
    double operand = 0;
    std::memcpy(&operand, &item.group->checked->value[i * sizeof operand], sizeof operand);
    const auto single = static_cast<float>(operand);
    operands.push_back(single == operand ? fmt::to_string(single) : fmt::to_string(operand));
  }
  const std::string last = operands.back();
  operands.pop_back();
  return operands.empty() ? last : fmt::format("{} and {}", fmt::join(operands, ", "), last);
}

}  // namespace

Defect Describer::fault(const abi::WorkItem& item, unsigned probe, abi::ArithmeticFault fault, std::int64_t left,
                        std::int64_t right, unsigned bits) const {
  using enum abi::ArithmeticFault;
  Defect defect = defectAt(FindingKind::Arithmetic, item, probe, "in");
  Finding& finding = defect.finding;
  finding.severity = fault == DivisionByZero ? Severity::Error : Severity::Warning;
  switch (fault) {
    case DivisionByZero:
      finding.message = "integer division by zero";
      finding.help = "test the divisor first";
      break;
    case Sum:
    case Difference:
    case Product:
    case Quotient:
      finding.message = fmt::format("signed overflow: {} {} {} does not fit in {} bits", left,
                                    " +-*/"[static_cast<unsigned>(fault)], right, bits);
      finding.help = "use a wider type, or an unsigned one if it is meant to wrap";
      break;
    case Shift:
      finding.message = fmt::format("a value of {} bits is shifted by {}", bits, right);
      finding.help = "widen the left operand first, or keep the count below its width: GPUs disagree on the result";
      defect.lines += "shift";
      break;
    case Conversion:
      finding.message = fmt::format("{} {} of {} bits, which cannot hold it", spellFloats(item, left),
                                    detail::undefinedConversionPhrase, bits);
      finding.help =
          inLanguage("clamp it first, or use a convert_..._sat function", "clamp it first: GPUs disagree on the result",
                     "clamp it first: devices disagree on the result");
      defect.lines += "conversion";
      break;
    case NotANumber:
    case Infinity:
      finding.message = fmt::format("{} is made from {}, in a float of {} bits",
                                    fault == Infinity ? "an infinity" : "a NaN", spellFloats(item, left), bits);
      finding.help = "keep the operands inside the operation's domain and range";
      defect.lines += "not finite";
      break;
  }
  return defect;
}

}  // namespace heddle::emulation
