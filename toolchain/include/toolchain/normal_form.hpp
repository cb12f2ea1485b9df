#pragma once

// The front stage's result, from which every backend learns a program's kernels and variables.

#include "heddle/backend.hpp"
#include "heddle/profile.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle::toolchain {

using OptionsOfUnit = std::function<std::vector<std::string>(const Program&)>;
NormalForm normalFormOf(const Program& program, const OptionsOfUnit& optionsOf, const DeviceProfile& profile,
                        bool keepsPtx = false);

/// From what `heddle_add_kernels` put into a C++ file's object.
NormalForm normalFormOfEmbedded(std::string_view bytes);

Parameter toParameter(const protocol::Variable& variable);

class DescribedModule : public backend::Module {
 public:
  explicit DescribedModule(NormalForm form) : form_(std::move(form)) {}

  [[nodiscard]] std::vector<std::string> kernelNames() const override;
  [[nodiscard]] std::vector<std::string> kernelLinkNames() const override;
  [[nodiscard]] std::vector<Parameter> symbols() const override;
  [[nodiscard]] std::string log() const override { return form_.description.log; }
  [[nodiscard]] std::map<std::string, std::string> headersOf(std::size_t unit) const override {
    return form_.description.headers.at(unit);
  }

  [[nodiscard]] const protocol::FrontReply& description() const { return form_.description; }
  [[nodiscard]] const std::string& bitcode() const { return form_.bitcode; }

 private:
  NormalForm form_;
};

}  // namespace heddle::toolchain
