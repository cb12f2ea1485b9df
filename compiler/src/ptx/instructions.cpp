#include "ptx/instructions.hpp"

#include <llvm/ADT/StringExtras.h>

namespace heddle::compiler::ptx {
namespace {

bool allowsTypes(const Row& row, llvm::StringRef opcode) {
  return llvm::all_of(llvm::split(opcode, '.'), [&](llvm::StringRef modifier) {
    return !Type::named(modifier) || llvm::is_contained(llvm::split(row.types, ' '), modifier);
  });
}

}  // namespace

const Row* rowFor(llvm::StringRef opcode) {
  const Row* best = nullptr;
  for (const llvm::ArrayRef<Row> rows :
       {integerRows(), bitRows(), videoRows(), floatRows(), comparisonRows(), conversionRows(), memoryRows(),
        atomicRows(), warpRows(), barrierRows(), asyncRows(), mbarrierRows(), bulkCopyRows(), clusterRows(),
        matrixRows(), wmmaRows(), controlRows()}) {
    for (const Row& row : rows) {
      llvm::StringRef rest = opcode;
      if (rest.consume_front(row.name) && (rest.empty() || rest.starts_with(".")) && allowsTypes(row, opcode) &&
          (best == nullptr || row.name.size() > best->name.size()))
        best = &row;
    }
  }
  return best;
}

}  // namespace heddle::compiler::ptx
