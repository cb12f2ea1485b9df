// What a user's build says of a kernel that a device cannot run, and of a task that does not fit its kernel.

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

/// The code starts at line 1.
std::string errorsOf(const std::string& compiler, const std::string& code) {
  writeScratch("user.cpp", "#include <heddle/heddle.hpp>\nusing namespace heddle;\n#line 1\n" + code);
  const CommandResult result =
      shell(compiler + " -std=c++20 -I'" HEDDLE_SOURCE_DIR "/api/include' -o user.o -c user.cpp");
  EXPECT_NE(result.status, 0);
  return result.err;
}

TEST(BuildErrors, WhatADeviceCannotDoIsNamedAtItsLine) {
  const std::string errors = errorsOf(
      "'" HEDDLE_BINARY_DIR "/lib/heddle/heddle-compiler' launch c++ -DHEDDLE_WITH_KERNELS",
      R"(int counter; int elsewhere(); struct Shape { virtual int area() const { return 1; } }; struct Holder { int* data; };
      HEDDLE_KERNEL void allocates(Span<int> out) { std::vector<int> own(out.size()); out[0] = own[0]; }
      HEDDLE_KERNEL void dispatches(Span<const Shape> shapes, Span<int> out) { out[0] = shapes[0].area(); }
      HEDDLE_KERNEL void counts(Span<int> out) { out[0] = counter; }
      HEDDLE_KERNEL void calls(Span<int> out) { out[0] = elsewhere(); }
      HEDDLE_KERNEL void points(Holder holder) { *holder.data = 1; }
      HEDDLE_KERNEL void sizes(KernelContext& c) { c.allocateIntLocalArray(c.localIdx)[0] = 1; }
      HEDDLE_KERNEL void catches(Span<int> out) { try { out[0] = std::array{1}.at(out[0]); } catch (...) {} }
      void record(TaskGraph& graph, IntArray out, int scale) {
        graph.task("t", [&scale](Span<int> all) { all[0] *= scale; }, out);
      })");
  for (const auto& [line, cause] : std::map<int, std::string>{{2, "cannot allocate memory"},
                                                              {3, "virtual calls"},
                                                              {4, "host's variable 'counter'"},
                                                              {5, "cannot call 'elsewhere'"},
                                                              {6, "'holder' holds a pointer"},
                                                              {7, "local array's size"},
                                                              {8, "catch an exception"},
                                                              {10, "'scale' by reference"}}) {
    EXPECT_THAT(errors, testing::ContainsRegex("user.cpp:" + std::to_string(line) + ":[0-9:]* error: [^\n]*" + cause));
  }
}

TEST(BuildErrors, WrongArgumentsToATaskAreOneReadableError) {
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"k, floats", "one argument for each"},
                                          {"k, ints, 1", "elements are not of the type"},
                                          {"k, 1, 1", "takes an array here"},
                                          {"k, frozen, 1", "this array is const"},
                                          {"k, floats, 1.5", "does not convert"},
                                          {"[](auto x) {}, 1", "no `auto` parameter"},
                                          {"[](float* x) {}, floats", "must be a Span"}}) {
    const std::string errors = errorsOf("g++",
                                        "void k(KernelContext&, Span<float>, int);\nvoid f(TaskGraph& g, FloatArray "
                                        "floats, IntArray ints, const std::vector<float>& frozen) {\n"
                                        "g.task(\"t\", " +
                                            arguments + ");\n}");
    EXPECT_THAT(errors, mentions({"user.cpp:3:", cause}));
    EXPECT_EQ(errors.find("error:"), errors.rfind("error:")) << errors;
    EXPECT_LE(std::ranges::count(errors, '\n'), 16) << errors;
  }
}

}  // namespace
}  // namespace heddle::test
