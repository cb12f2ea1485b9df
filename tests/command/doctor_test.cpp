// What helps a user to set Heddle up: the doctor, the man page and the completions.

#include <heddle/detail/toolchain.hpp>

#include "support/command.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

TEST(Doctor, FailsOnlyIfKernelsCannotRun) {
  const CommandResult whole = shell("heddle doctor");
  EXPECT_EQ(whole.status, 0) << whole.out;
  EXPECT_THAT(whole.out, HasSubstr("found    Clang 19: " + detail::clangPath().native()));
  EXPECT_THAT(shell("HEDDLE_OPENCL_LIBRARY=none heddle doctor").out, HasSubstr("apt install pocl-opencl-icd"));
  EXPECT_THAT(whole.out, HasSubstr("found    CUDA and HIP kernels\nfound    Thrust"));

  const CommandResult withoutGdb = shell("mkdir bin && ln -s $(command -v ld) '" + detail::clangPath().native() +
                                         "' bin && PATH=$PWD/bin " HEDDLE_COMMAND " doctor");
  EXPECT_EQ(withoutGdb.status, 0) << withoutGdb.out;
  EXPECT_THAT(withoutGdb.out, HasSubstr("help: apt install gdb"));

  // An environment has a linker beside its Clang.
  if (!detail::environmentOptions().empty()) return;
  const CommandResult withoutLinker = shell("PATH=$PWD " HEDDLE_COMMAND " doctor");
  EXPECT_EQ(withoutLinker.status, 1);
  EXPECT_THAT(withoutLinker.out, HasSubstr("help: apt install binutils"));
}

TEST(Doctor, TakesTheClangThatIsNamedOrFoundAndNoWrapper) {
  EXPECT_THAT(shell("HEDDLE_CLANG=/bin/true heddle doctor").out,
              mentions({"missing  Clang 19: HEDDLE_CLANG is '/bin/true', which is not the path of a Clang 19",
                        "or unset it\nuntried  ld\n", "untried  Thrust"}));
  writeScratch("k.cl", "kernel void k() {}");
  writeScratch("wrapper/clang-19", "#!/bin/sh\nexit 3\n");
  writeScratch("other/bin/clang-19", "#!/bin/sh\necho the other Clang; exit 3\n");
  writeScratch("other/lib/clang/19/include/stddef.h", "");
  shell("chmod +x wrapper/clang-19 other/bin/clang-19");
  EXPECT_EQ(shell("PATH=$PWD/wrapper:$PATH heddle run k.cl --global 1").status, 0);
  for (const std::string way : {"PATH=$PWD/other/bin:$PATH", "HEDDLE_CLANG=other/bin/clang-19"})
    EXPECT_THAT(shell(way + " heddle run k.cl --global 1").err, HasSubstr("the other Clang")) << way;
}

TEST(Completion, OffersTheVerbsAndEachOnesOptions) {
  writeScratch("complete", R"sh(eval "$(heddle completion)"
    COMP_WORDS=(heddle "$@") COMP_CWORD=$#
    _heddle
    echo "${COMPREPLY[*]}")sh");
  EXPECT_EQ(shell("bash complete an").out, "analyze\n");
  EXPECT_EQ(shell("bash complete bench k.cl --sw").out, "--sweep\n");
  EXPECT_EQ(shell("bash complete check k.cl --sw").out, "\n");
  EXPECT_EQ(shell("bash complete exec -- ./app --ch").out, "\n");
  EXPECT_EQ(shell("bash complete run k.cl --engine f").out, "fibers\n");
  EXPECT_EQ(shell("bash complete check k.cl --only race,out").out, "race,out-of-bounds\n");
  EXPECT_THAT(shell("bash complete env -- cma").out, HasSubstr("cmake"));
}

TEST(ManPage, HasEachVerbWithItsOptions) {
  const std::string page = shell("heddle man").out;
  EXPECT_THAT(page, testing::StartsWith(".TH HEDDLE 1"));
  EXPECT_THAT(page.substr(page.find(".SS heddle bench")), HasSubstr(".TP\n\\&\\-\\-cold\\-cache"));
}

}  // namespace
}  // namespace heddle::test
