// Users' projects: against an installed and moved prefix, and through FetchContent.

#include <regex>
#include <sstream>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

const std::string sourceFolder = "'" HEDDLE_SOURCE_DIR "'";

void expectSuccess(const std::string& line) {
  const CommandResult result = shell(line);
  ASSERT_EQ(result.status, 0) << line << "\n" << result.out << result.err;
}

/// Installs, moves the prefix, and builds the project in this folder against it.
void buildAgainstPackage(const std::string& project, const std::string& options = "") {
  expectSuccess("cmake --install '" HEDDLE_BINARY_DIR "' --prefix first && mv first 'the prefix'");
  expectSuccess("cmake -S " + project + " -B build -DCMAKE_PREFIX_PATH=\"$PWD/the prefix\" " + options +
                " && cmake --build build");
}

TEST(Package, TheConsumerAndTheCommandWorkFromAMovedPrefix) {
  buildAgainstPackage(sourceFolder + "/tests/consumer");
  EXPECT_EQ(shell("build/consumer").out, "ok\n");
  EXPECT_THAT(shell("ldd build/consumer 'the prefix/bin/heddle' | grep libheddle | grep -vc 'the prefix'").out, "0\n");
  EXPECT_EQ(shell("'the prefix/bin/heddle' run " + sourceFolder +
                  "/tests/consumer/main.cpp --kernel sum --arg 'int[5]=iota' --arg 'int[1]=0' --dump total")
                .out,
            "total = 10\n");
}

TEST(Package, TheDebNeedsClangAndNoGpuLibraryAndItsFilesWork) {
  expectSuccess("cpack --config '" HEDDLE_BINARY_DIR "/CPackConfig.cmake' -B . && dpkg-deb -x heddle_*.deb root");
  const std::string needs = shell("dpkg-deb -f heddle_*.deb Depends").out;
  EXPECT_THAT(needs, mentions({"clang-19", "binutils", "libllvm19", "libtbb12", "libboost-context", "libfmt"}));
  EXPECT_THAT(needs, testing::Not(testing::ContainsRegex("opencl|hip")));
  EXPECT_THAT(shell("root/usr/bin/heddle exec -- clinfo -l").out, mentions({"Heddle"}));
}

TEST(Package, TheExampleProjectTestsItsCudaFile) {
  buildAgainstPackage(sourceFolder + "/examples/gtest_project");
  EXPECT_THAT(shell("build/reverse_test").out, testing::HasSubstr("[  PASSED  ] 3 tests"));
}

TEST(Package, TheSolverPassesItsTestsAndItsBenchmark) {
  buildAgainstPackage(sourceFolder + "/examples/solver");
  expectSuccess("ctest --test-dir build --output-on-failure");
}

TEST(Package, AChangedHeaderOrAnEarlierMacroIsNeverHiddenByPrecompiledHeaders) {
  writeScratch(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nfind_package(heddle REQUIRED)\nadd_executable(p)\n"
      "heddle_add_kernels(p main.cpp)\ntarget_link_libraries(p heddle::heddle)\n");
  writeScratch("main.cpp",
               "#include <heddle/heddle.hpp>\n#ifndef ADDED\n#define ADDED 0\n#endif\nint main() { return ADDED; }\n");
  buildAgainstPackage(".");
  expectSuccess("touch main.cpp && cmake --build build && build/p");
  EXPECT_EQ(
      shell("echo '#define ADDED 7' >>'the prefix/include/heddle/matrix.hpp' && cmake --build build && build/p").status,
      7);
  writeScratch("main.cpp",
               "#define _GLIBCXX_DEBUG\n#include <heddle/heddle.hpp>\nint main() { return sizeof(std::vector<int>) > "
               "24 ? 5 : 0; }\n");
  EXPECT_EQ(shell("cmake --build build && touch main.cpp && cmake --build build && build/p").status, 5);
}

TEST(Package, GlmAndEigenWorkInKernels) {
  writeScratch("k.cpp", R"(#include <heddle/heddle.hpp>
    #include <Eigen/Dense>
    #include <glm/glm.hpp>
    using namespace heddle;
    HEDDLE_KERNEL void withGlm(Span<glm::vec3> v) {
      v[1] = glm::inverse(glm::mat3(0.5f)) * glm::cross(v[0], glm::vec3(0, 1, 0)) * glm::length(v[0]);
    }
    HEDDLE_KERNEL void withEigen(Span<float> v) {
      const Eigen::Map<Eigen::Vector4f> x(v.data());
      Eigen::Matrix4f m = Eigen::Matrix4f::Identity() * 0.5f;
      Eigen::Map<Eigen::Vector4f>(v.data() + 4) = m.inverse() * x * x.norm();
    })");
  for (const std::string verb : {"check", "diff"}) {
    const std::string command = "heddle " + verb + " k.cpp -I/usr/include/eigen3 --kernel ";
    expectSuccess(command + "withGlm --arg 'float[6]=3,0,4,0,0,0' --expect 'v=float[6]=3,0,4,-40,0,30'");
    expectSuccess(command + "withEigen --arg 'float[8]=1,1,1,1,0,0,0,0' --expect 'v=float[8]=1,1,1,1,4,4,4,4'");
  }
}

TEST(Package, TheConsumerBuildsThroughFetchContent) {
  expectSuccess("mkdir repository && (cd " + sourceFolder +
                " && tar c CMakeLists.txt LICENSE README.md api backends cli cmake compiler docs dropin emulator os "
                "python toolchain) | "
                "tar x -C repository"
                " && cd repository && git init -q -b main && git add . && git -c user.name=test -c "
                "user.email=test@example.invalid commit -qm tree");
  writeScratch("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.25)\nproject(outer CXX)\ninclude(FetchContent)\n"
               "FetchContent_Declare(heddle GIT_REPOSITORY file://${CMAKE_SOURCE_DIR}/repository GIT_TAG main "
               "OVERRIDE_FIND_PACKAGE)\n"
               "add_subdirectory(\"" HEDDLE_SOURCE_DIR "/tests/consumer\" consumer)\n");
  expectSuccess("cmake -G Ninja -B build");
  expectSuccess("cmake --build build --target consumer");
  EXPECT_EQ(shell("build/consumer/consumer").out, "ok\n");
  expectSuccess("rm -rf build repository");
}

TEST(Package, KernelsFollowTheirHeadersAndOtherFilesKeepTheirCompiler) {
  writeScratch("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.25)\nproject(mixed CXX)\nfind_package(heddle 0.1 REQUIRED)\n"
               "add_library(kernels STATIC)\nheddle_add_kernels(kernels \"my "
               "kernels.cpp\")\ntarget_link_libraries(kernels PUBLIC heddle::heddle)\n"
               "target_compile_definitions(kernels PRIVATE BASE=40)\ntarget_compile_options(kernels PRIVATE -Werror "
               "-Wlogical-op -fipa-pta -D_FORTIFY_SOURCE=2)\n"
               "add_library(plain OBJECT \"my kernels.cpp\")\ntarget_link_libraries(plain "
               "heddle::heddle)\ntarget_compile_options(plain PRIVATE -Werror -DBASE=0)\n"
               "add_executable(app main.cpp)\ntarget_link_libraries(app PRIVATE kernels)\n");
  writeScratch("step.hpp", "inline int step() { return 1; }");
  writeScratch("my kernels.cpp", R"(#include <heddle/heddle.hpp>
    #include "step.hpp"
    HEDDLE_KERNEL void fill(heddle::Span<int> out) { int n = BASE + step(); std::memcpy(out.data(), &n, 4 * out.size()); })");
  writeScratch("main.cpp", R"(#include <heddle/heddle.hpp>
    #include <cstdio>
    #ifdef __clang__
    #error
    #endif
    using namespace heddle;
    void fill(Span<int> out);
    int main() {
      IntArray out(1);
      ExecutionPlan plan(TaskGraph("g").task("t", fill, out).transferToHost(DataTransferMode::EveryExecution, out).snapshot());
      plan.withDevice(emulator({.engine = Engine::Vector})).execute();
      std::printf("%d", out[0]);
    })");
  buildAgainstPackage(
      ".", "-G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_BUILD_TYPE=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON");
  EXPECT_EQ(shell("build/app").out, "41");
  writeScratch("step.hpp", "inline int step() { return 2; }");
  EXPECT_EQ(shell("cmake --build build >&2 && build/app").out, "42");
}

/// Other lines are left blank, so that a compiler's messages have the page's numbers.
std::string blocksOf(const std::filesystem::path& page, const std::string& language) {
  std::istringstream text(readFile(page));
  std::string code;
  bool inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) inside = line == "```" + language;
    code += inside && !line.starts_with("```") ? line + "\n" : "\n";
  }
  return code.find_first_not_of('\n') != std::string::npos ? code : "";
}

TEST(Package, EachPagesCodeIsAProgramThatSucceeds) {
  const std::string firstProject = blocksOf(HEDDLE_SOURCE_DIR "/docs/first-program.md", "cmake");
  std::string project = "cmake_minimum_required(VERSION 3.25)\nproject(docs CXX)\n";
  std::vector<std::string> programs;
  for (const std::filesystem::path& page : std::filesystem::directory_iterator(HEDDLE_SOURCE_DIR "/docs")) {
    const std::string code = page.extension() == ".md" ? blocksOf(page, "cpp") : "";
    if (code.empty()) continue;
    const std::string& name = programs.emplace_back(page.stem());
    writeScratch(name + "/main.cpp", code);
    writeScratch(name + "/CMakeLists.txt", std::regex_replace(firstProject, std::regex("demo"), name));
    project += "add_subdirectory(" + name + ")\n";
  }
  writeScratch("CMakeLists.txt", project);
  buildAgainstPackage(".", "-G Ninja");
  EXPECT_GE(programs.size(), 5);
  for (const std::string& name : programs) expectSuccess("build/" + name + "/" + name);
}

}  // namespace
}  // namespace heddle::test
