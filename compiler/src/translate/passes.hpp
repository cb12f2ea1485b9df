#pragma once

// The steps from the normal form to a GPU's own language, in the order that translate_stage.cpp takes them.

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include <set>
#include <string>

#include "common/intrinsics.hpp"
#include "common/pass_manager.hpp"
#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// Says what the device cannot do, at the instruction's place.
[[noreturn]] void refuseOnDevice(const llvm::Instruction& place, const llvm::Twine& what);

/// The translated kernel reads its ids by `idFunction`(DeviceId, axis), in 64 bits. `Offset`, `FirstGroup` and
/// `AllGroups` come from a parameter.
constexpr llvm::StringLiteral idFunction = "hd_id";
enum class DeviceId : unsigned { Local, Group, LocalSize, Groups, Offset, FirstGroup, AllGroups };

/// Leaves one function, of plain instructions and of calls that `writeKernel` knows.
Passes translationPasses(llvm::Function& kernel, const protocol::TranslateRequest& request);

/// Whether both languages have this function of the built-in library, such as "sin", under its own name.
bool isVendorMaths(llvm::StringRef name);

/// The memory that each pointer leads to. OpenCL C 1.2 has no pointer that could lead to any.
enum class Memory { Global, Local, Constant, Private };
using Memories = llvm::DenseMap<const llvm::Value*, Memory>;
Memories inferMemories(llvm::Function& kernel, bool isRequired);

/// Empty unless the value is a parameter, a variable, or a pointer that the host has supplied in memory.
std::optional<Memory> declaredMemoryOf(const llvm::Value& value);

/// Rewrites accesses through a choice between pointers into different memories, as far as it can.
void splitMixedPointers(llvm::Function& kernel);

/// A constant as it lies in memory. Empty if it holds an address.
std::optional<std::vector<std::uint8_t>> bytesOfConstant(const llvm::Constant& value, const llvm::DataLayout& layout);

/// The kernel and its constants. Fills in what the launch must know.
std::string writeKernel(llvm::Function& kernel, const protocol::TranslateRequest& request,
                        protocol::TranslateReply& reply);

/// The pieces of portable/prelude.in that the code needs.
std::string preludeFor(const std::string& code, const protocol::TranslateRequest& request);

}  // namespace heddle::compiler
