#include "launch_options.hpp"

#include <heddle/detail/text.hpp>
#include <heddle/error.hpp>

namespace heddle::cli {

NamedValues valuesOfMacros(const LaunchOptions& options) {
  NamedValues names;
  for (const std::string& macro : options.macros) {
    const std::size_t equals = macro.find('=');
    names[macro.substr(0, equals)] = equals == std::string::npos ? "1" : macro.substr(equals + 1);
  }
  return names;
}

void doArithmetic(LaunchOptions& options, const NamedValues& names) {
  for (std::string* sizes :
       {&options.global, &options.blocks, &options.local, &options.offset, &options.cluster, &options.sharedBytesText})
    *sizes = withArithmeticDone(*sizes, names);
  for (std::vector<std::string>* specs : {&options.arguments, &options.symbols, &options.expectations}) {
    for (std::string& spec : *specs) spec = withArithmeticDone(spec, names);
  }
  try {
    if (!options.sharedBytesText.empty()) options.sharedBytes = detail::parseCount(options.sharedBytesText);
  } catch (const Error& problem) {
    throw Error(std::string("--shared-bytes: ") + problem.what());
  }
}

}  // namespace heddle::cli
