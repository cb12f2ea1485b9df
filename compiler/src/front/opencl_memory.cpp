// OpenCL's built-ins that touch memory: vload and vstore, half storage and async copies.

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "front/opencl_call.hpp"

namespace heddle::compiler {
namespace {

/// The address of the vector that the last two arguments, an offset and a pointer, name.
llvm::Value* vectorAddress(OpenClCall& call, llvm::Type* element, unsigned stride) {
  llvm::Value* offset = call.arguments[call.arguments.size() - 2];
  return call.builder.CreateGEP(element, call.arguments.back(),
                                call.builder.CreateMul(offset, call.builder.getInt64(stride)));
}

Emitted emitVectorAccess(OpenClCall& call) {
  llvm::IRBuilder<>& builder = call.builder;
  llvm::StringRef name = call.name;
  const bool loads = name.consume_front("vload");
  if (!loads && !name.consume_front("vstore")) return std::nullopt;
  llvm::Type* type = loads ? call.result : call.arguments[0]->getType();
  const unsigned lanes = laneCount(type);
  const unsigned stride = name.consume_front("a") && lanes == 3 ? 4 : lanes;

  const bool isHalf = name.starts_with("_half");
  llvm::Type* stored = isHalf ? type->getWithNewType(builder.getInt16Ty()) : type;
  llvm::Value* address = vectorAddress(call, stored->getScalarType(), stride);
  const llvm::Align alignment(stored->getScalarSizeInBits() / 8);
  if (loads) {
    llvm::Value* value = builder.CreateAlignedLoad(stored, address, alignment);
    if (!isHalf) return value;
    return buildLanes(builder, type, [&](unsigned lane) {
      llvm::Value* bits = builder.CreateZExt(laneOf(builder, value, lane), builder.getInt32Ty());
      return callLibrary(builder, "f32_from_half", builder.getFloatTy(), bits);
    });
  }
  llvm::Value* value = call.arguments[0];
  if (isHalf) {
    llvm::Value* mode = builder.getInt32(consumeRoundingMode(name).value_or(__HEDDLE_TO_NEAREST));
    value = buildLanes(builder, stored, [&](unsigned lane) {
      llvm::Value* exact = builder.CreateFPExt(laneOf(builder, call.arguments[0], lane), builder.getDoubleTy());
      return builder.CreateTrunc(callLibrary(builder, "half_from_f64", builder.getInt32Ty(), {exact, mode}),
                                 builder.getInt16Ty());
    });
  }
  return builder.CreateAlignedStore(value, address, alignment);
}

void emitCountedLoop(llvm::IRBuilder<>& builder, llvm::Value* first, llvm::Value* end, llvm::Value* step,
                     llvm::function_ref<void(llvm::Value*)> emitBody) {
  llvm::BasicBlock* entry = builder.GetInsertBlock();
  const auto addBlock = [&] { return llvm::BasicBlock::Create(builder.getContext(), "", entry->getParent()); };
  llvm::BasicBlock* test = addBlock();
  llvm::BasicBlock* body = addBlock();
  llvm::BasicBlock* done = addBlock();
  builder.CreateBr(test);

  builder.SetInsertPoint(test);
  llvm::PHINode* index = builder.CreatePHI(first->getType(), 2);
  builder.CreateCondBr(builder.CreateICmpULT(index, end), body, done);

  builder.SetInsertPoint(body);
  emitBody(index);
  index->addIncoming(first, entry);
  index->addIncoming(builder.CreateAdd(index, step), body);
  builder.CreateBr(test);
  builder.SetInsertPoint(done);
}

void noteGroupArgument(llvm::IRBuilder<>& builder, llvm::Value* argument) {
  llvm::Type* word = builder.getInt64Ty();
  callIntrinsic(
      builder, Intrinsic::GroupArgument,
      argument->getType()->isPointerTy() ? builder.CreatePtrToInt(argument, word) : builder.CreateZExt(argument, word));
}

/// Each work-item copies its share at once.
llvm::Value* emitAsyncCopy(OpenClCall& call) {
  llvm::IRBuilder<>& builder = call.builder;
  llvm::Value* step = builder.getInt64(1);
  for (unsigned axis = 0; axis < 3; ++axis)
    step = builder.CreateMul(step, emitQuery(builder, __HEDDLE_LOCAL_SIZE, axis));
  const OpenClType& type = call.types[0];
  const unsigned bytes = type.bytes() * (type.lanes == 3 ? 4 : type.lanes);

  for (llvm::Value* argument : call.arguments) noteGroupArgument(builder, argument);
  llvm::Value* event =
      callIntrinsic(builder, Intrinsic::BeginCopy, builder.CreatePtrToInt(call.arguments.back(), builder.getInt64Ty()));
  emitCountedLoop(
      builder, emitQuery(builder, __HEDDLE_LOCAL_LINEAR_ID, 0), call.arguments[2], step, [&](llvm::Value* index) {
        const auto elementOf = [&](llvm::Value* array) {
          const bool strided =
              call.arguments.size() == 5 && array->getType()->getPointerAddressSpace() != AddressSpace::Local;
          return builder.CreateGEP(llvm::ArrayType::get(builder.getInt8Ty(), bytes), array,
                                   strided ? builder.CreateMul(index, call.arguments[3]) : index);
        };
        llvm::Value* to = elementOf(call.arguments[0]);
        builder.CreateMemCpy(to, llvm::Align(bytes), elementOf(call.arguments[1]), llvm::Align(bytes), bytes);
      });
  callIntrinsic(builder, Intrinsic::EndCopy, {});
  return builder.CreateIntToPtr(event, call.result);
}

/// The group synchronises, since every work-item copied a share. The barrier has no flags: it orders only the copies.
llvm::Value* emitWaitForCopies(OpenClCall& call) {
  llvm::IRBuilder<>& builder = call.builder;
  llvm::Type* word = builder.getInt64Ty();
  emitCountedLoop(builder, builder.getInt32(0), call.arguments[0], builder.getInt32(1), [&](llvm::Value* index) {
    llvm::Value* event = builder.CreateLoad(word, builder.CreateGEP(word, call.arguments[1], index));
    noteGroupArgument(builder, event);
    callIntrinsic(builder, Intrinsic::AwaitCopies, {event, builder.getInt64(__HEDDLE_SPARE_ALL)});
  });
  return callIntrinsic(builder, Intrinsic::Barrier, builder.getInt32(0));
}

}  // namespace

Emitted emitMemoryFunction(OpenClCall& call) {
  if (call.name == "prefetch") return nullptr;
  if (call.name == "__heddle_to_event" || call.name == "__heddle_from_event")
    return call.builder.CreateBitOrPointerCast(call.arguments[0], call.result);
  if (call.name == "__heddle_sampler_bits") return call.builder.CreatePtrToInt(call.arguments[0], call.result);
  if (call.name == "__heddle_image_of") return call.builder.CreateAddrSpaceCast(call.arguments[0], call.result);
  if (call.name == "async_work_group_copy" || call.name == "async_work_group_strided_copy") return emitAsyncCopy(call);
  if (call.name == "wait_group_events") return emitWaitForCopies(call);
  return emitVectorAccess(call);
}

}  // namespace heddle::compiler
