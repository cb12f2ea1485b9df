// The registers that tell a thread where it is.

#include <llvm/ADT/StringSwitch.h>

#include "common/intrinsics.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

// As the devices' properties say.
constexpr unsigned multiprocessors = 8;
constexpr unsigned warpsInMultiprocessor = 64;

Value* readTriple(Emitter& e, llvm::StringRef name, unsigned axis) {
  const auto what = llvm::StringSwitch<std::optional<unsigned>>(name)
                        .Case("tid", __HEDDLE_LOCAL_ID)
                        .Case("ntid", __HEDDLE_LOCAL_SIZE)
                        .Case("ctaid", __HEDDLE_GROUP_ID)
                        .Case("nctaid", __HEDDLE_GROUP_COUNT)
                        .Default(std::nullopt);
  return what ? emitQuery(e.builder, *what, axis) : readClusterRegister(e, name, axis);
}

Value* readLaneMask(Emitter& e, llvm::StringRef relation) {
  auto& builder = e.builder;
  Value* own = builder.CreateShl(builder.getInt32(1), laneNumber(e));
  if (relation == "eq") return own;
  Value* below = builder.CreateSub(own, builder.getInt32(1));
  if (relation == "lt" || relation == "ge") return relation == "lt" ? below : builder.CreateNot(below);
  Value* upToOwn = builder.CreateOr(below, own);
  if (relation == "le" || relation == "gt") return relation == "le" ? upToOwn : builder.CreateNot(upToOwn);
  return nullptr;
}

Value* readMultiprocessor(Emitter& e) {
  auto& builder = e.builder;
  Value* block = builder.getInt64(0);
  for (const unsigned axis : {2, 1, 0}) {
    block = builder.CreateMul(block, emitQuery(builder, __HEDDLE_GROUP_COUNT, axis));
    block = builder.CreateAdd(block, emitQuery(builder, __HEDDLE_GROUP_ID, axis));
  }
  return builder.CreateURem(block, builder.getInt64(multiprocessors));
}

}  // namespace

Value* readSpecialRegister(Emitter& e, const Operand& named) {
  auto& builder = e.builder;
  llvm::StringRef name = named.name;
  if (!name.consume_front("%")) return nullptr;
  if (!named.selector.empty()) {
    const std::size_t axis = llvm::StringRef("xyz").find(named.selector);
    return named.selector.size() == 1 && axis < 3 ? readTriple(e, name, axis) : nullptr;
  }
  if (name.consume_front("lanemask_")) return readLaneMask(e, name);
  if (name.starts_with("envreg"))
    throw Invalid("the emulator does not support '" + named.name +
                  "', which only NVIDIA's driver can fill; for a barrier over the grid, give it the CUDA source");
  if (name == "laneid") return laneNumber(e);
  if (name == "warpid") return builder.CreateLShr(emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0), 5);
  if (name == "smid") return readMultiprocessor(e);
  if (name == "dynamic_smem_size") return callIntrinsic(builder, Intrinsic::DynamicLocalBytes, {});
  if (llvm::is_contained({"clock", "clock64", "clock_hi", "globaltimer", "globaltimer_lo", "globaltimer_hi"}, name))
    return builder.CreateLShr(callIntrinsic(builder, Intrinsic::Clock, {}), name.ends_with("_hi") ? 32 : 0);
  const auto constant = llvm::StringSwitch<std::optional<unsigned>>(name)
                            .Case("nsmid", multiprocessors)
                            .Case("nwarpid", warpsInMultiprocessor)

                            .Default(std::nullopt);
  return constant ? builder.getInt64(*constant) : readClusterRegister(e, name, std::nullopt);
}

}  // namespace heddle::compiler::ptx
