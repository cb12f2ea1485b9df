#include "expectations.hpp"

#include <fmt/format.h>

#include <heddle/detail/text.hpp>
#include "exchange/settings.hpp"

namespace heddle::cli {
namespace {

double parseBound(std::string_view text) {
  const auto bound = static_cast<double>(detail::parseNumber(text, ScalarType::Double));
  if (!(bound >= 0)) throw Error(fmt::format("{} is not zero or more", text));
  return bound;
}

Tolerance parseTolerance(const std::string& text) try {
  if (text.find(':') == std::string::npos) return {.absolute = parseBound(text), .relative = parseBound(text)};
  Tolerance tolerance;
  for (const std::string_view part : detail::splitList(text)) {
    const std::string_view number = part.substr(part.find(':') + 1);
    if (part.starts_with("abs:")) {
      tolerance.absolute = parseBound(number);
    } else if (part.starts_with("rel:")) {
      tolerance.relative = parseBound(number);
    } else if (part.starts_with("ulp:")) {
      tolerance.ulps = detail::parseCount(number);
    } else {
      throw Error(fmt::format("'{}' is no bound", part));
    }
  }
  return tolerance;
} catch (const Error& problem) {
  throw Error(fmt::format("cannot take the tolerance '{}': {}; write a number, or any of abs:1e-6,rel:1e-4,ulp:4", text,
                          problem.what()));
}

/// In a series, a name is NAME or KERNEL:NAME. Empty if it means no buffer of this launch.
std::optional<std::string> bufferNamed(const std::string& name, const Workload& workload) {
  const std::size_t colon = name.rfind(':');
  const bool hasKernel = colon != std::string::npos && colon > 0 && name[colon - 1] != ':';
  if (hasKernel && !dropin::matchesKernel(name.substr(0, colon), workload.kernelName())) return std::nullopt;
  const std::string buffer = hasKernel ? name.substr(colon + 1) : name;
  const auto isIt = [&](const NamedBuffer& named) { return named.name == buffer; };
  return std::ranges::any_of(workload.results(), isIt) || std::ranges::any_of(workload.buffers(), isIt)
             ? std::optional(buffer)
             : std::nullopt;
}

}  // namespace

Rules::Rules(const LaunchOptions& options, const Workload& workload) : general_{.exact = options.exact} {
  const auto ruleFor = [&](const std::string& name) -> Rule& {
    if (options.matchedRules == nullptr) return named_[workload.find(name).name];
    const std::optional<std::string> buffer = bufferNamed(name, workload);
    if (buffer) options.matchedRules->insert(name);
    return named_[buffer.value_or("")];
  };
  for (const std::string& text : options.tolerances) {
    if (text.find('=') == std::string::npos) {
      general_.tolerance = parseTolerance(text);
    } else {
      const auto [name, bounds] = detail::splitNamed(text, "--tolerance");
      ruleFor(name).tolerance = parseTolerance(bounds);
    }
  }
  for (const std::string& name : options.ignored) ruleFor(name).ignored = true;
  for (const std::string& name : options.unordered) ruleFor(name).unordered = true;
}

Rule Rules::of(const std::string& name) const {
  Rule rule = named_.contains(name) ? named_.at(name) : Rule{};
  if (rule.tolerance) return rule;
  rule.tolerance = general_.tolerance;
  rule.exact = general_.exact;
  return rule;
}

void beginSeries(LaunchOptions& options) {
  options.matchedRules = std::make_shared<std::set<std::string>>();
  for (const std::string& text : options.tolerances) parseTolerance(text.substr(text.find('=') + 1));
}

void requireRulesMatched(const LaunchOptions& options) {
  std::vector<std::string> names = options.ignored;
  names.insert(names.end(), options.unordered.begin(), options.unordered.end());
  for (const std::string& text : options.tolerances) {
    if (text.find('=') != std::string::npos) names.push_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) {
    if (!options.matchedRules->contains(name))
      throw Error(
          fmt::format("no kernel that ran has a buffer '{}'; name a parameter, as NAME or as KERNEL:NAME", name));
  }
}

std::vector<Expectation> expectationsOf(const LaunchOptions& options, const Workload& workload) {
  const Rules rules(options, workload);
  std::vector<Expectation> expectations;
  for (const std::string& text : options.expectations) {
    const auto [name, contents] = detail::splitNamed(text, "--expect");
    const NamedBuffer buffer = workload.find(name);
    DataSpec spec = parseDataSpec(contents, buffer.seed);
    const ArrayData& layout = buffer.layout;
    const bool hasScalars = spec.kind == DataSpec::Kind::Array || spec.kind == DataSpec::Kind::Value;
    if (!hasScalars || !isInterchangeable(spec.data.type.scalar, layout.type.scalar) ||
        spec.data.bytes.size() != layout.count() * layout.elementBytes()) {
      throw Error(fmt::format("--expect for '{}' must give all of its values, as {}[{}]", name, toString(layout.type),
                              layout.count()));
    }
    expectations.push_back({buffer, std::move(spec.data), rules.of(name)});
  }
  return expectations;
}

}  // namespace heddle::cli
