#pragma once

// Runs the kernel compiler, a program of its own, unless the cache has the answer. Failures throw CompileError.

#include <filesystem>
#include <functional>
#include <string>

#include <stop_token>
#include "clang_installation.hpp"
#include "compiler_protocol.hpp"
#include "heddle/error.hpp"
#include "toolchain/kernel_cache.hpp"

namespace heddle::toolchain {

/// The exception for what the compiler refused.
CompileError compileError(const std::string& message, protocol::Cause cause);

struct NormalForm {
  protocol::FrontReply description;
  std::string bitcode;
};

NormalForm compileToNormalForm(const protocol::FrontRequest& request);

/// The form, for `offerNormalForm` in another process. It answers this request alone, and only for this compiler.
std::string saveNormalForm(const protocol::FrontRequest& request, const NormalForm& form);
void offerNormalForm(std::string saved);

/// Offers each form that is compiled from now on.
void keepNormalForms();

/// From now on, a compile of source also starts the process for the compile of native code that will follow. Only for a
/// program that does not fork, and does not wait for children that it does not know.
void startCompilersEarly();

std::vector<protocol::ParameterAccess> analyseAccesses(const protocol::AccessRequest& request,
                                                       const std::string& bitcode);

struct Translation {
  protocol::TranslateReply description;
  std::string text;
};

Translation translate(const protocol::TranslateRequest& request, const std::string& bitcode);

/// How long a caller will wait for a compile.
struct Patience {
  bool takesOnlyCached = false;  ///< If the cache lacks the code, the reply says that it `isSlowToCompile`.
  std::stop_token stop{};        ///< Ends the compiler, and so makes the call throw.
};

/// `load` gets the shared object, whose file lasts only for the call.
protocol::NativeReply compileToNative(protocol::NativeRequest request, const std::string& bitcode,
                                      const std::function<void(Artifact&)>& load, const Patience& patience = {});

std::vector<protocol::SourceLocation> locateInSource(const protocol::LocateRequest& request,
                                                     const std::string& sharedObject);

protocol::HostLines locateInHostCode(const protocol::HostLinesRequest& request);

/// Throws `Error` if there is none.
const ClangInstallation& clangInstallation();

}  // namespace heddle::toolchain
